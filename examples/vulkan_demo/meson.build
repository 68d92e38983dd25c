demo_shaders = []
foreach shader : ['bloom.frag', 'ground.frag', 'particles.comp', 'screen.vert', 'sprite.frag',
                  'sprite.vert']
  demo_shaders += custom_target(
    input: 'shaders' / shader,
    output: shader + '.h',
    command: [compile_shader, shader.underscorify()],
  )
endforeach

executable('vulkan-demo', 'display.c', 'main.c', 'renderer.c', demo_shaders,
  dependencies: [utrace_dep, vkx_dep],
)
