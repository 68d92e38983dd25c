/* The one analysis that serves every command. */
#pragma once

#include "analysis/results.h"

/* Reads the trace, with a progress bar where standard error is a terminal. `path` and the texts in
 * `options` must outlive the result. NULL, after a message, for a trace that cannot be read or has
 * nothing of what the options pick. */
struct ut_analysis *ut_analyse(const char *path, const struct ut_analysis_options *options);

/* Accepts NULL. */
void ut_analysis_destroy(struct ut_analysis *analysis);
