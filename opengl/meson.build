gl_range_table = files('tables/ranges.py')

gl_tracepoints = custom_target('gl-tracepoints',
  input: 'tables/tracepoints.py',
  output: ['gl_tracepoints.c', 'gl_tracepoints.h', 'gl_toggles.h', 'gl_switches.h'],
  command: [python, '-B', '@INPUT@', '-p', generator_dir, '--out', '@OUTDIR@'],
  depend_files: [generator_files, gl_range_table],
)
gl_toggles_header = gl_tracepoints[2]

gl_generated = custom_target('gl-hooks',
  input: 'tables/generate.py',
  output: ['gl_api.h', 'gl_commands.c', 'gl_exports.c', 'gl_hooks.c', 'gl_names.c'],
  command: [python, '-B', '@INPUT@', opengl_registry, '@OUTDIR@'],
  depend_files: [
    files('tables/egl.py', 'tables/hooks.py', 'tables/registry.py'),
    files(opengl_registry / 'gl.xml', opengl_registry / 'glx.xml'),
    gl_range_table,
  ],
)
gl_common = ['find_command.c', gl_generated[0], gl_generated[1]]

gl_library = shared_library('utrace-opengl',
  'clock.c',
  'contexts.c',
  'driver.c',
  'framebuffers.c',
  'groups.c',
  'images.c',
  'legacy.c',
  'lookup.c',
  'passes.c',
  'pixel_sizes.c',
  'programs.c',
  'queries.c',
  'shaders.c',
  'shared.c',
  'statistic_queries.c',
  'statistics.c',
  'submits.c',
  'swaps.c',
  'timer.c',
  'window_system.c',
  gl_common,
  gl_generated[3],
  gl_generated[4],
  gl_tracepoints,
  dependencies: interpose_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,nodelete',
  install: true,
  install_rpath: '$ORIGIN',
)

# This one is in every process that `record` starts, so it needs nothing but the C library.
# preload/dlsym.c says why it is always optimised.
gl_preload_library = shared_library('utrace-opengl-preload',
  'preload/dlsym.c',
  'preload/interposer.c',
  'preload/linked.c',
  'preload/symbols.c',
  'preload/variables.c',
  gl_common,
  gl_generated[2],
  c_args: ['-DUT_GL_LIBRARY="libutrace-opengl.so"', '-O2', '-foptimize-sibling-calls',
           '-fno-sanitize=all'],
  include_directories: private_includes,
  dependencies: cc.find_library('dl', required: false),
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
  link_args: '-fno-sanitize=all',
  install: true,
)

# `utrace record` finds it through these links. LD_PRELOAD takes one path for all programs, in which
# the dynamic linker replaces $PLATFORM by one of the names below.
gl_platforms = {'x86': ['i686', 'i586'], 'x86_64': ['x86_64', 'haswell', 'xeon_phi']}
gl_link_dirs = gl_platforms.get(host_machine.cpu_family(), [])
if host_machine.cpu_family() != 'x86' or have_cli
  gl_link_dirs += ''
endif
foreach name : gl_link_dirs
  link_dir = get_option('datadir') / 'utrace/opengl' / name
  libdir_from_link = run_command(python, '-c',
    'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
    get_option('prefix') / get_option('libdir'), get_option('prefix') / link_dir,
    check: true,
  ).stdout().strip()
  install_symlink('libutrace-opengl-preload.so',
    pointing_to: libdir_from_link / 'libutrace-opengl-preload.so',
    install_dir: link_dir,
  )
endforeach
