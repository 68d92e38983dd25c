library_sources += files('toggles.c')
