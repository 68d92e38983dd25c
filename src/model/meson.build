library_sources += files('nesting.c', 'range_tree.c')
