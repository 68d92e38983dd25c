library_sources += files('sysprof.c')
if sysprof.found()
  library_sources += files('sysprof_feeder.c')
endif
library_sources += files('gpuvis.c', 'sysprof_mark.c')
