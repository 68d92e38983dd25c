/* The one analysis that serves every command. It has three stages:
 *
 * 1. collector.c is a sink. It turns events into spans (threads.c, model/nesting.h), frame marks
 * and samples of thread times, and says which kind of work each range is (identity.c).
 * 2. rounds.c holds those back until their frames are known. tally.c then adds each span to its
 *    path, its hotspot, its frame and any slow frame that it overlaps. results.h is the outcome.
 * 3. steady.c, verdict.c, causes.c, rows.c and shader_groups.c draw conclusions from the results,
 *    and change nothing. */
#pragma once

#include "analysis/results.h"

/* Reads the trace, with a progress bar where standard error is a terminal. `path` and the texts in
 * `options` must outlive the result. NULL, after a message, for a trace that cannot be read or has
 * nothing of what the options pick. */
struct ut_analysis *ut_analyse(const char *path, const struct ut_analysis_options *options);

/* Accepts NULL. */
void ut_analysis_destroy(struct ut_analysis *analysis);
