project('utrace', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DUT_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla',
  language: 'c',
)

python = find_program('python3')
threads = dependency('threads')
zlib = dependency('zlib', required: get_option('zlib'))
sysprof = dependency('sysprof-capture-4', required: get_option('sysprof'))
have_vulkan = cc.has_header('vulkan/vulkan.h', required: get_option('vulkan'))
add_project_arguments(
  '-DUT_HAVE_ZLIB=@0@'.format(zlib.found().to_int()),
  '-DUT_HAVE_SYSPROF=@0@'.format(sysprof.found().to_int()),
  language: 'c',
)

public_includes = include_directories('include')
private_includes = include_directories('include', 'src')

# As a subproject it is only the library and the generator.
standalone = not meson.is_subproject()
have_layer = standalone and have_vulkan
have_opencl = standalone and cc.has_header('CL/cl_layer.h', required: get_option('opencl'))
opengl_registry = get_option('opengl_registry')
have_opengl = standalone and get_option('opengl').require(
  import('fs').is_file(opengl_registry / 'gl.xml'),
  error_message: 'there is no gl.xml in ' + opengl_registry).allowed()
have_cli = standalone and get_option('cli')

subdir('include')
subdir('generator')
subdir('src')
if have_layer or have_opengl or have_opencl
  subdir('interpose')
endif
if have_layer
  subdir('layer')
endif
if have_opengl
  subdir('opengl')
endif
if have_opencl
  subdir('opencl')
endif
if have_cli
  subdir('cli')
endif
subdir('packaging')
if have_cli and get_option('examples')
  subdir('examples')
  subdir('bench')
endif

summary({
  'Command line': have_cli,
  'Vulkan back end': have_vulkan,
  'Vulkan layer': have_layer,
  'OpenGL interposer': have_opengl,
  'OpenCL layer': have_opencl,
  'gzip': zlib.found(),
  'sysprof': sysprof.found(),
}, bool_yn: true)
