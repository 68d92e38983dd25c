subdir('common')
subdir('vulkan_demo')
