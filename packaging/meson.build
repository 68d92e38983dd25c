# pkg-config

mesa_subdirs = []
mesa_includes = []
foreach dir : mesa_header_dirs
  mesa_subdirs += 'utrace' / dir
  mesa_includes += include_directories('..' / 'include' / dir)
endforeach

# pkg-config prints a space in ${prefix} with a backslash, which suits flags but not a lone path.
generator_prefix = get_option('prefix').contains(' ') ? get_option('prefix') : '${prefix}'

pkgconfig = import('pkgconfig')
pkgconfig.generate(libutrace_shared,
  name: 'utrace',
  description: 'GPU and CPU tracing',
  libraries_private: library_dependencies,
  libraries_private: library_dependencies,
  unescaped_variables: {'generator_dir': generator_prefix / generator_install_dir},
)
pkgconfig.generate(
  name: 'utrace-mesa',
  description: 'utrace under the header names of the Mesa project',
  requires: 'utrace',
  subdirs: mesa_subdirs,
)

# The same two names, for a project that has this one as a subproject

exported_dep = utrace_dep
if get_option('default_library') == 'static'
  exported_dep = declare_dependency(
    link_with: libutrace_static,
    include_directories: public_includes,
    variables: {'generator_dir': generator_dir},
  )
endif
meson.override_dependency('utrace', exported_dep)
meson.override_dependency('utrace-mesa',
  declare_dependency(dependencies: exported_dep, include_directories: mesa_includes),
)

# CMake

cmake_dir = get_option('libdir') / 'cmake' / 'utrace'
static_modules = []
foreach dependency : [zlib, sysprof]
  if dependency.found()
    static_modules += dependency.name()
  endif
endforeach
foreach file : ['utraceConfig.cmake', 'utraceConfigVersion.cmake']
  configure_file(
    input: 'cmake' / file + '.in',
    output: file,
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'POINTER_SIZE': cc.sizeof('void *'),
      'CMAKE_DIR': get_option('prefix') / cmake_dir,
      'INCLUDE_DIR': get_option('prefix') / get_option('includedir'),
      'GENERATOR_DIR': get_option('prefix') / generator_install_dir,
      'MESA_SUBDIRS': ' '.join(mesa_subdirs),
      'STATIC_MODULES': ' '.join(static_modules),
    },
    install_dir: cmake_dir,
  )
endforeach

# The script that moves a Mesa tree onto this installation

if standalone
  install_data('..' / 'scripts' / 'use-in-mesa',
    rename: 'utrace-use-in-mesa',
    install_dir: get_option('bindir'),
    install_mode: 'rwxr-xr-x',
  )
endif

# The command's manual and completion

if have_cli
  configure_file(
    input: 'utrace.1.in',
    output: 'utrace.1',
    configuration: {'VERSION': meson.project_version()},
    install_dir: get_option('mandir') / 'man1',
  )
  install_data('utrace-completion.bash',
    rename: 'utrace',
    install_dir: get_option('datadir') / 'bash-completion' / 'completions',
  )
endif
