cl_range_table = files('tables/ranges.py')

cl_tracepoints = custom_target('cl-tracepoints',
  input: 'tables/tracepoints.py',
  output: ['cl_tracepoints.c', 'cl_tracepoints.h', 'cl_toggles.h'],
  command: [python, '-B', '@INPUT@', '-p', generator_dir, '--out', '@OUTDIR@'],
  depend_files: [generator_files, cl_range_table],
)
cl_toggles_header = cl_tracepoints[2]

cl_hooks = custom_target('cl-hooks',
  input: 'tables/generate.py',
  output: 'cl_hooks.c',
  command: [python, '-B', '@INPUT@', '@OUTPUT@', cc.cmd_array(), get_option('c_args')],
  depend_files: [files('api.h', 'tables/hooks.py', 'tables/prototypes.py'), cl_range_table],
)

# It is not linked with the loader, which gives it the functions that it calls.
opencl_layer = shared_library('utrace-opencl',
  'api.c',
  'collector.c',
  'device_clock.c',
  'enqueue.c',
  'kernels.c',
  'layer_list.c',
  'loader.c',
  'queues.c',
  'track.c',
  cl_hooks,
  cl_tracepoints,
  dependencies: [interpose_dep, cc.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--version-script=' + meson.current_source_dir() / 'layer.map', '-Wl,-z,nodelete'],
  link_depends: 'layer.map',
  install: true,
  install_rpath: '$ORIGIN',
)

# `utrace record` finds the layer through this link, so that a 32-bit build may install into any
# other libdir of the same prefix.
cl_link_dir = get_option('datadir') / 'utrace/opencl'
libdir_from_link = run_command(python, '-c',
  'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / get_option('libdir'), get_option('prefix') / cl_link_dir,
  check: true,
).stdout().strip()
install_symlink(cc.sizeof('void *') == 4 ? 'libutrace-opencl.32.so' : 'libutrace-opencl.so',
  pointing_to: libdir_from_link / 'libutrace-opencl.so',
  install_dir: cl_link_dir,
)
