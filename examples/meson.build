subdir('common')
subdir('vulkan_demo')
subdir('engine')
subdir('driver')
