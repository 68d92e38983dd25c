cli_sources += files(
  'analysis.c',
  'collector.c',
  'distribution.c',
  'findings.c',
  'frames.c',
  'labels.c',
  'memory.c',
  'progress.c',
  'series.c',
  'tally.c',
  'threads.c',
  'worst.c',
)
