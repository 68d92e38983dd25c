library_sources += files(
  'batch.c', 'clone.c', 'context.c', 'gpu_clock.c', 'hang.c', 'outputs.c', 'queue.c', 'record.c',
  'registry.c', 'retire.c', 'timeline.c', 'toggles.c', 'worker.c',
)
