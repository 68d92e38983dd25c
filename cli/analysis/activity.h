/* Adds up for how long the GPU was busy and threads waited or ran, in each frame and in all. */
#pragma once

#include "analysis/results.h"

/* Where a span belongs in the run. */
struct ut_placement {
    struct ut_frame *frame;   /* or NULL */
    struct ut_process *owner; /* whose frames it may delay; or NULL */
    bool selected;            /* by its frame's number */
    bool steady;
};

struct ut_interval {
    uint64_t start_ns, end_ns;
    struct ut_process *process;
    struct ut_frame *frame;
    bool steady;
};

/* The intervals of one activity in one round. They may overlap. Zeroed means empty. */
struct ut_intervals {
    UT_VECTOR(struct ut_interval) list;
    bool unsorted;
};

void ut_intervals_add(struct ut_intervals *intervals, struct ut_process *process,
                      const struct ut_span *span, const struct ut_placement *placement);

/* Adds the union of each process's intervals to their frames, and empties the list. A moment that
 * several frames' work covers goes to the work that started first. */
void ut_intervals_unite(struct ut_intervals *intervals, enum ut_activity activity,
                        struct ut_analysis *analysis);

void ut_activity_add(struct ut_analysis *analysis, struct ut_frame *frame, bool steady,
                     enum ut_activity activity, uint64_t time_ns);

/* Adds a thread's sampled times to the frames that they overlap, and to the periods to explain. */
void ut_activity_add_thread_times(struct ut_analysis *analysis,
                                  const struct ut_sampled_period *sampled);
