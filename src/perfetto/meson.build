library_sources += files(
  'encode.c', 'encoder.c', 'file.c', 'lanes.c', 'named_track.c', 'sequence.c', 'stages.c',
  'track_events.c', 'tracks.c',
)
