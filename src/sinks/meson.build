if sysprof.found()
  library_sources += files('sysprof.c', 'sysprof_feeder.c', 'sysprof_socket.c', 'sysprof_texts.c')
else
  library_sources += files('sysprof_absent.c')
endif
library_sources += files('gpuvis.c')
