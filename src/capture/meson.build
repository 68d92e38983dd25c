library_sources += files(
  'buffer.c', 'decoder.c', 'drain.c', 'event_record.c', 'recorder_link.c', 'session.c', 'source.c',
  'state.c', 'stream.c', 'ticks.c', 'tracks.c', 'writer.c',
)
