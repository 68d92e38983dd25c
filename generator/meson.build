# For custom targets: pass generator_dir to a definition file, and depend on generator_files.
generator_dir = meson.current_source_dir()
generator_files = files(
  'u_trace/__init__.py',
  'u_trace/checks.py',
  'u_trace/definitions.py',
  'u_trace/errors.py',
  'u_trace/expressions.py',
  'u_trace/generate.py',
  'u_trace/header.py',
  'u_trace/perfetto.py',
  'u_trace/py.typed',
  'u_trace/ranges.py',
  'u_trace/source.py',
  'u_trace/unit.py',
)

generator_install_dir = get_option('datadir') / 'utrace' / 'generator'
install_data(generator_files, install_dir: generator_install_dir / 'u_trace')
