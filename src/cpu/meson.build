library_sources += files('call_site.c', 'typed.c')
library_sources += files('direct.c', 'formatted.c', 'frames.c', 'marks.c', 'scope.c')
