cli_sources += files(
  'counters.c',
  'json.c',
  'json_writer.c',
  'page.c',
  'page_detail.c',
  'page_packing.c',
  'report.c',
  'request.c',
  'sentences.c',
  'shorten.c',
  'statistics.c',
  'summary.c',
  'tables.c',
  'terminal.c',
)

# A comparison's page is made from these too. The script and the shell come first.
page_sources = files(
  'page/embed.py',
  'page/shell.html',
  'page/page.css',
  'page/common.js',
  'page/gestures.js',
  'page/detail.js',
  'page/chart.js',
  'page/timeline.js',
  'page/explorer.js',
  'page/table.js',
)

cli_sources += custom_target('page_parts.h',
  input: [page_sources, 'page/report.html', 'page/overview.js', 'page/flame.js',
          'page/statistics.js', 'page/main.js'],
  output: 'page_parts.h',
  command: [python, '@INPUT@', '--output', '@OUTPUT@'],
)
