cli_sources += files(
  'json.c',
  'json_writer.c',
  'page.c',
  'report.c',
  'request.c',
  'sentences.c',
  'shorten.c',
  'summary.c',
  'tables.c',
  'terminal.c',
)

cli_sources += custom_target('page_parts.h',
  input: [
    'page/embed.py',
    'page/page.html',
    'page/page.css',
    'page/common.js',
    'page/overview.js',
    'page/chart.js',
    'page/timeline.js',
    'page/flame.js',
    'page/table.js',
    'page/main.js',
  ],
  output: 'page_parts.h',
  command: [python, '@INPUT@', '--output', '@OUTPUT@'],
)
