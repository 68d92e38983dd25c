shaders = []
foreach shader : ['blend.comp', 'shade.frag', 'shade.vert']
  shaders += custom_target(shader,
    input: shader,
    output: shader + '.h',
    command: compile_shader + [shader.underscorify()],
  )
endforeach

benchmark('layer_overhead',
  executable('bench-layer_overhead', 'layer_overhead.c', shaders,
    dependencies: [bench_dep, vkx_dep],
    build_by_default: false,
  ),
  env: {'VK_ADD_LAYER_PATH': meson.project_build_root() / 'layer'},
)
