/* A program, an interposer and a driver in one process may each trace the same GPU work, on tracks
 * of their own. All are shown, but only one may be counted. This decides which. */
#pragma once

#include "analysis/results.h"

struct ut_span_list {
    UT_VECTOR(struct ut_span) spans;
};

/* Sets `repeating_levels` and `levels_not_busy` of each process that has gained a level, and
 * `is_described` of its queues, from the GPU spans in these lists. */
void ut_decide_levels(struct ut_analysis *analysis, const struct ut_span_list *lists, size_t count);

/* Whether a queue's ranges are shown but not counted. The program's own ranges stand in only for
 * the queues that they describe, and not for its other queues or those of another API. */
static inline bool ut_is_repeated(const struct ut_track_info *track)
{
    const struct ut_process *process = track->process;
    return process->repeating_levels >> track->level & 1 &&
           (track->is_described || process->levels_not_busy >> track->level & 1);
}
