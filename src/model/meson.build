library_sources += files('nesting.c', 'range_tree.c')
library_sources += files('arg.c', 'known_roles.c', 'pairing.c')
library_sources += files('named_track.c')
