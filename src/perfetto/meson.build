library_sources += files('names.c', 'results.c')
library_sources += files(
  'daemon_transport.c', 'encode.c', 'encoder.c', 'file.c', 'ipc.c', 'lanes.c', 'overlap.c',
  'pages.c', 'producer.c', 'recordings.c', 'sequence.c', 'sources.c', 'stages.c', 'track_events.c',
  'tracks.c',
)
