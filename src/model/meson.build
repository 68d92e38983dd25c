library_sources += files('charging.c', 'nesting.c', 'range_tree.c')
library_sources += files('arg.c', 'known_roles.c', 'notation.c', 'packed_args.c', 'schema.c', 'statistics.c')
library_sources += files('pairing.c')
library_sources += files('named_track.c')
