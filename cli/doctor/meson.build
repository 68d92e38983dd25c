cli_sources += files('checks.c', 'doctor.c', 'evidence.c', 'show.c', 'workload.c')
if have_layer
  cli_sources += files('vulkan.c')
endif
if have_opencl
  cli_sources += files('opencl.c')
endif
