egl = dependency('egl', required: false)
gl = dependency('gl', required: false)
if get_variable('have_opengl', false) and egl.found() and gl.found()
  benchmark('gl_overhead',
    executable('bench-gl_overhead', 'gl_overhead.c',
      dependencies: [bench_dep, egl.partial_dependency(compile_args: true),
                     gl.partial_dependency(compile_args: true),
                     cc.find_library('dl', required: false)],
      build_by_default: false,
    ),
    args: utrace.full_path(),
    env: {'LD_PRELOAD': gl_preload_library.full_path()},
    depends: [gl_preload_library, gl_library, utrace],
  )
endif
