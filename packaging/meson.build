generator_install_dir = get_option('datadir') / 'utrace' / 'generator'

pkgconfig = import('pkgconfig')
pkgconfig.generate(libutrace.get_shared_lib(),
  name: 'utrace',
  description: 'GPU and CPU tracing',
  variables: {'generator_dir': '${prefix}' / generator_install_dir},
)

mesa_subdirs = []
foreach dir : mesa_header_dirs
  mesa_subdirs += 'utrace' / dir
endforeach
pkgconfig.generate(
  name: 'utrace-mesa',
  description: 'utrace under the header names of the Mesa project',
  requires: 'utrace',
  subdirs: mesa_subdirs,
)
