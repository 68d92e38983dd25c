/* Adds finished spans to an analysis: to their path, their name, their frame and the worst frames.
 * Their frames must have been admitted. */
#pragma once

#include "analysis/analysis.h"

struct ut_interval {
    uint64_t start_ns, end_ns;
    struct ut_frame *frame;
};

struct ut_intervals {
    UT_VECTOR(struct ut_interval) list;
    bool unsorted;
};

struct ut_tally {
    struct ut_analysis *analysis;
    UT_VECTOR(struct ut_range_stats *) ranges; /* by twice the label, plus one for the GPU */
    uint32_t path_count;
    size_t series_left, value_budget;
    struct ut_intervals intervals[UT_ACTIVITY_COUNT];
    struct ut_frame no_frame;
    bool all_marked; /* no more frames will come */
};

void ut_tally_init(struct ut_tally *tally, struct ut_analysis *analysis);

void ut_tally_add(struct ut_tally *tally, const struct ut_span *span);

/* Gives the frames their busy and waiting times. Call it before the next frame mark. */
void ut_tally_end_round(struct ut_tally *tally);

/* Completes the analysis's tree and ranges, and frees the tally's own memory. */
void ut_tally_fini(struct ut_tally *tally);
