/* The frames that were delayed most so far, and what ran while they lasted. Zeroed means empty. */
#pragma once

#include "analysis/frames.h"

#define UT_WORST_FRAMES 5

struct ut_worst_frame {
    const struct ut_process *process; /* NULL for an empty place */
    uint32_t number;
    uint64_t start_ns, end_ns, time_ns;
    struct ut_profile profile;
};

struct ut_worst_frames {
    /* Ordered by how far they exceed a typical frame of their own process. */
    struct ut_worst_frame frames[UT_WORST_FRAMES];
    /* None of them overlaps this period, so a span inside it needs no search. */
    uint64_t clear_from_ns, clear_until_ns;
};

void ut_worst_offer(struct ut_worst_frames *worst, const struct ut_frame *frame);

/* The slow half of ut_worst_add(). */
void ut_worst_search(struct ut_worst_frames *worst, const struct ut_hotspots *hotspots,
                     const struct ut_process *process, const struct ut_span *span, uint32_t detail);

/* Notes the part of the span that lies in any of the frames of `process`. */
static inline void ut_worst_add(struct ut_worst_frames *worst, const struct ut_hotspots *hotspots,
                                const struct ut_process *process, const struct ut_span *span,
                                uint32_t detail)
{
    if (span->start_ns < worst->clear_from_ns || span->end_ns >= worst->clear_until_ns)
        ut_worst_search(worst, hotspots, process, span, detail);
}

void ut_worst_fini(struct ut_worst_frames *worst);
