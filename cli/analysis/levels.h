/* A program, an interposer and a driver in one process may each trace the same GPU work, on tracks
 * of their own. All are shown, but only one may be counted. This decides which. */
#pragma once

#include "analysis/results.h"

struct ut_span_list {
    UT_VECTOR(struct ut_span) spans;
};

/* Sets `repeating_levels` and `levels_not_busy` of each process that has gained a level, from the
 * GPU spans in these lists. */
void ut_decide_levels(struct ut_analysis *analysis, const struct ut_span_list *lists, size_t count);
