engine_tracepoints = custom_target('engine_tracepoints',
  input: 'tracepoints.py',
  output: ['engine_tracepoints.c', 'engine_tracepoints.h'],
  command: [python, '-B', '@INPUT@', '-p', generator_dir, '--out', '@OUTDIR@'],
  depend_files: generator_files,
)

particles_shader = custom_target('particles_shader',
  input: 'particles.comp',
  output: 'particles.comp.h',
  command: compile_shader + ['particles_comp'],
)

executable('engine', 'engine.c', engine_tracepoints, particles_shader,
  dependencies: [utrace_dep, vkx_dep],
)
