# scripts/bench runs each benchmark() below, in an empty folder, and gathers the rows that it prints.
bench_dep = declare_dependency(
  link_with: static_library('harness', 'harness.c', build_by_default: false),
  include_directories: include_directories('.'),
)

benchmark('cpu_scopes', executable('bench-cpu_scopes', 'cpu_scopes.c',
  dependencies: [bench_dep, utrace_dep, threads], build_by_default: false),
  args: utrace.full_path(), depends: utrace)

print_tracepoints = custom_target('print_tracepoints',
  input: 'print_tracepoints.py',
  output: ['print_tracepoints.c', 'print_tracepoints.h'],
  command: [python, '-B', '@INPUT@', '-p', generator_dir, '--out', '@OUTDIR@'],
  depend_files: generator_files,
)
benchmark('gpu_events', executable('bench-gpu_events', 'gpu_events.c', print_tracepoints,
  dependencies: [bench_dep, utrace_dep], build_by_default: false))

benchmark('print', executable('bench-print', 'print.c', print_tracepoints,
  dependencies: [bench_dep, utrace_dep], build_by_default: false))

benchmark('encoder', executable('bench-encoder', 'encoder.c',
  dependencies: [bench_dep, utrace_internal_dep],
  build_by_default: false,
))

make_trace = executable('make-trace', 'make_trace.c', dependencies: utrace_internal_dep,
  build_by_default: false)
benchmark('report', python, depends: [utrace, make_trace],
  args: [files('report_speed.py'), utrace.full_path(), make_trace.full_path()])

subdir('peers')
subdir('layer_overhead')
benchmark('vk_scope',
  executable('bench-vk_scope', 'vk_scope.c', dependencies: [bench_dep, utrace_dep, vkx_dep],
    build_by_default: false),
  env: {'VK_ADD_LAYER_PATH': meson.project_build_root() / 'layer'},
)
subdir('cl_overhead')
subdir('gl_overhead')
