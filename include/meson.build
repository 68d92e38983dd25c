install_subdir('utrace', install_dir: get_option('includedir'),
  exclude_files: have_vulkan ? [] : ['vulkan.h', 'vulkan_inline.h'],
)

# Mesa's header names stay off the include path of those who don't ask for them.
mesa_header_dirs = ['mesa', 'mesa/util/perf']
install_subdir('mesa', install_dir: get_option('includedir') / 'utrace')
