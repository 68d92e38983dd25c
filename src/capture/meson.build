library_sources += files(
  'buffer.c', 'decoder.c', 'destinations.c', 'drain.c', 'event_record.c', 'recorder_link.c',
  'session.c', 'session_lock.c', 'region_reader.c', 'state.c', 'stream.c', 'ticks.c', 'tracks.c', 'writer.c',
  'control.c', 'switch_table.c',
  'deferred.c', 'description.c', 'fibers.c', 'scope_stack.c', 'scopes.c', 'sites.c', 'thread_chunk.c',
)
configure_file(output: 'parts.h', configuration: {'UT_HAVE_VULKAN': have_vulkan.to_int()})
