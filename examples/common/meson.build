# Where Vulkan's loader or the shader compiler is missing, targets that use these are left out.
vulkan_loader = have_vulkan ? dependency('vulkan', required: false, disabler: true) : disabler()
glslang = find_program('glslangValidator', required: false, disabler: true)

vkx_dep = declare_dependency(
  link_with: static_library('vkx', 'commands.c', 'device.c', 'pipelines.c', 'resources.c',
    dependencies: vulkan_loader,
  ),
  include_directories: include_directories('.'),
  dependencies: vulkan_loader,
)

# NAME.STAGE becomes NAME.STAGE.h, which holds the array NAME_STAGE.
compile_shader = [glslang, '--quiet', '-V', '@INPUT@', '-o', '@OUTPUT@', '--vn']
