toy_tracepoints = custom_target('toy_tracepoints',
  input: 'toy_tracepoints.py',
  output: ['toy_tracepoints.c', 'toy_tracepoints.h'],
  command: [python, '-B', '@INPUT@', '-p', generator_dir, '--out', '@OUTDIR@'],
  depend_files: generator_files,
)

executable('toy-driver', 'toy_driver.c', toy_tracepoints,
  dependencies: utrace_dep,
)
