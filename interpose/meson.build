# What every interposer needs, whichever API it traces.
interpose_dep = declare_dependency(
  link_with: static_library('interpose',
    'handles.c',
    'names.c',
    'objects.c',
    'shaders.c',
    'spirv.c',
    'value_text.c',
    include_directories: include_directories('..'),
    dependencies: utrace_interposer_dep,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: include_directories('..'),
  dependencies: utrace_interposer_dep,
)
