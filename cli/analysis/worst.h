/* The slowest frames so far, and what ran on every track while they lasted. Zeroed means empty. */
#pragma once

#include "analysis/frames.h"
#include "model/nesting.h"

#define UT_WORST_FRAMES 5

struct ut_worst_frame {
    const struct ut_process *process; /* NULL for an empty place */
    uint32_t number;
    uint64_t start_ns, end_ns, time_ns;
    UT_VECTOR(struct ut_span) spans; /* for a timeline: the longest, where there are many */
    uint64_t shortest_kept_ns;
    uint64_t span_count;
    UT_VECTOR(uint64_t) self_ns; /* by the index of a path */
};

struct ut_worst_frames {
    struct ut_worst_frame frames[UT_WORST_FRAMES]; /* slowest first */
    uint64_t quiet_from_ns, quiet_until_ns;        /* a stretch of time that has none of them */
};

void ut_worst_offer(struct ut_worst_frames *worst, const struct ut_process *process,
                    const struct ut_frame *frame);

/* The slow half of ut_worst_add(). */
void ut_worst_search(struct ut_worst_frames *worst, const struct ut_process *process,
                     const struct ut_span *span, size_t path_index);

/* Notes the part of the span that lies in any of the frames of `process`. */
static inline void ut_worst_add(struct ut_worst_frames *worst, const struct ut_process *process,
                                const struct ut_span *span, size_t path_index)
{
    if (span->start_ns < worst->quiet_from_ns || span->end_ns >= worst->quiet_until_ns)
        ut_worst_search(worst, process, span, path_index);
}

void ut_worst_fini(struct ut_worst_frames *worst);
