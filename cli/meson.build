cli_sources = files('main.c', 'options.c')

subdir('record')
subdir('read')
cli_sources += files('convert/convert.c', 'convert/replacement.c')

subdir('analysis')
subdir('report')
subdir('top')
subdir('diff')
subdir('doctor')
cli_sources += files('compare/compare.c', 'compare/recorder.c')

cli_includes = include_directories('.')
cli_dependencies = [
  utrace_internal_dep,
  dependency('ncursesw'),
  dependency('yajl'),
  dependency('zlib'),
  dependency('libdeflate'),
  dependency('libzstd'),
  cc.find_library('m'),
  cc.find_library('dl', required: false),
]

utrace = executable('utrace', cli_sources,
  include_directories: cli_includes,
  c_args: cli_arguments,
  dependencies: cli_dependencies,
  install: true,
)
