library_sources += files(
  'document.c', 'field_printer.c', 'fields.c', 'file.c', 'layout.c', 'printer.c', 'ranges.c',
)
