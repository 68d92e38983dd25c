library_sources += files('sysprof.c')
if sysprof.found()
  library_sources += files('sysprof_feeder.c')
endif
