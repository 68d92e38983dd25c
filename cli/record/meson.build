cli_sources += files(
  'arguments.c', 'collector.c', 'environment.c', 'fifo.c', 'flight.c', 'gpu_objects.c',
  'interposers.c', 'listener.c', 'program.c', 'record.c', 'prologue.c', 'repack.c',
  'trace_file.c', 'time_limit.c', 'tracepoints.c', 'window.c',
)

cli_sources += get_variable('layer_toggles_header', [])
cli_sources += get_variable('gl_toggles_header', [])
cli_sources += get_variable('cl_toggles_header', [])
bin_to_prefix = []
foreach _ : get_option('bindir').split('/')
  bin_to_prefix += '..'
endforeach
cli_arguments = [
  '-DUT_HAVE_LAYER=@0@'.format(is_variable('layer_toggles_header').to_int()),
  '-DUT_HAVE_OPENGL=@0@'.format(have_opengl.to_int()),
  '-DUT_HAVE_OPENCL=@0@'.format(have_opencl.to_int()),
  '-DUT_DATA_FROM_BIN="@0@"'.format('/'.join(bin_to_prefix) / get_option('datadir') / 'utrace'),
]
