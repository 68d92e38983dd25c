cli_sources += files('comparison.c', 'diff.c', 'estimate.c', 'json.c', 'text.c')
