library_sources += files('direct.c', 'formatted.c', 'marks.c', 'scope.c')
