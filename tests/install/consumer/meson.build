project('consumer', 'c', default_options: ['buildtype=debug'])

utrace = dependency('utrace')
tracepoints = custom_target(
  input: 'tracepoints.py',
  output: ['job_tracepoints.c', 'job_tracepoints.h'],
  command: [find_program('python3'), '-B', '@INPUT@',
            '-p', utrace.get_variable('generator_dir'), '--out', '@OUTDIR@'],
)
executable('consumer', 'main.c', tracepoints, dependencies: utrace)
executable('consumer-mesa', 'main.c', tracepoints,
  c_args: '-DWITH_MESA_HEADERS',
  dependencies: dependency('utrace-mesa'),
)
