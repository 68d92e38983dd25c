# Each folder adds to library_sources, and includes only from the folders before it.
library_sources = []
subdir('base')
subdir('model')
subdir('perfetto')
subdir('sinks')
subdir('capture')
subdir('cpu')
subdir('print')
subdir('gpu')
if have_vulkan
  subdir('vulkan')
endif

library_dependencies = [threads, zlib, sysprof]

libutrace = both_libraries('utrace',
  library_sources,
  include_directories: private_includes,
  dependencies: library_dependencies,
  c_args: '-fno-plt',
  gnu_symbol_visibility: 'hidden',
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libutrace.map',
    '-Wl,-Bsymbolic-functions',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'libutrace.map',
  version: meson.project_version(),
  install: true,
)

utrace_dep = declare_dependency(
  link_with: libutrace.get_shared_lib(),
  include_directories: public_includes,
  variables: {'generator_dir': generator_dir},
)

# The layer and the command line carry their own copy, and may call its internals.
utrace_internal_dep = declare_dependency(
  link_with: libutrace.get_static_lib(),
  include_directories: private_includes,
  dependencies: library_dependencies,
)
