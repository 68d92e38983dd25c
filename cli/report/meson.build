cli_sources += files(
  'json.c',
  'json_writer.c',
  'report.c',
  'shorten.c',
  'summary.c',
  'terminal.c',
)
