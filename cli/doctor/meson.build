cli_sources += files('checks.c', 'doctor.c', 'evidence.c', 'show.c', 'workload.c')
if have_layer
  cli_sources += files('vulkan.c')
endif
if have_opencl
  cli_sources += files('opencl.c')
endif
doctor_has_opengl = have_opengl and cc.has_header('EGL/egl.h') and cc.has_header('GL/glcorearb.h')
cli_arguments += '-DUT_DOCTOR_HAS_OPENGL=@0@'.format(doctor_has_opengl.to_int())
if doctor_has_opengl
  cli_sources += files('opengl.c')
endif
