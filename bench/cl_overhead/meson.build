opencl_loader = dependency('OpenCL', required: false)
# Release 0.1, which scripts/bench --beside may build, has no such variable.
if get_variable('have_opencl', false) and opencl_loader.found()
  benchmark('cl_overhead',
    executable('bench-cl_overhead', 'cl_overhead.c',
      dependencies: [bench_dep, opencl_loader, cc.find_library('dl', required: false)],
      build_by_default: false,
    ),
    args: [opencl_layer.full_path(), utrace.full_path()],
    depends: [opencl_layer, utrace],
  )
endif
