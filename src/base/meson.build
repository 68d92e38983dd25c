library_sources += files('deflate.c')
library_sources += files(
  'bytes.c', 'clock.c', 'copy_number.c', 'descriptor.c', 'file_name.c', 'gzip.c', 'hash.c', 'intern.c',
  'last_thread.c', 'lifecycle.c', 'log.c', 'map.c', 'output.c', 'settings.c', 'stack_bounds.c', 'standard_streams.c', 'thread.c',
  'escape.c', 'format.c', 'format_parse.c',
)
