/* What ran during one period that needs explaining: a slow frame, or start-up. */
#pragma once

#include "analysis/hotspots.h"
#include "model/span.h"

struct ut_profile_entry {
    /* Scopes add their time here and take it from their parent's entry, so that of an unfinished
     * parent is negative. */
    int64_t self_ns;
    uint64_t total_ns, own_total_ns; /* on any track, and on the period's own thread */
    uint64_t bytes, longest_ns;
    uint32_t count, detail; /* `detail` is that of the longest call */
};

/* A thread's times between two samples. */
struct ut_thread_period {
    uint64_t from_ns, until_ns, running_ns, runnable_ns;
};

/* Set the times and `track`; zero the rest. */
struct ut_profile {
    uint64_t start_ns, end_ns;
    uint32_t track; /* the one that ended the period, and so waited for all that delayed it */
    UT_VECTOR(struct ut_profile_entry) entries;   /* by the index of a hotspot */
    uint64_t running_ns, runnable_ns, sampled_ns; /* of that track's thread */
};

/* The part of `value` that falls between `from_ns` and `until_ns`, where the whole is spread evenly
 * from `start_ns` to `end_ns`. */
uint64_t ut_prorate(uint64_t value, uint64_t start_ns, uint64_t end_ns, uint64_t from_ns,
                    uint64_t until_ns);

static inline bool ut_profile_overlaps(const struct ut_profile *profile, const struct ut_span *span)
{
    return span->start_ns < profile->end_ns && span->end_ns > profile->start_ns;
}

struct ut_profile_entry *ut_profile_entry(struct ut_profile *profile, uint32_t hotspot);

/* Adds the part of the span that lies in the period. The two must overlap. */
void ut_profile_add(struct ut_profile *profile, const struct ut_hotspots *hotspots,
                    const struct ut_span *span, uint32_t detail);

/* The same for the times of the thread on `track`, which may lie outside the period. */
void ut_profile_add_thread_times(struct ut_profile *profile, uint32_t track,
                                 const struct ut_thread_period *times);

void ut_profile_fini(struct ut_profile *profile);
