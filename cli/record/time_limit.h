/* `--delay` and `--duration`: a sink that passes on only the events of that time. The library
 * switches itself off outside it, but not to the nanosecond, and an older copy not at all. Not
 * thread safe. */
#pragma once

#include "base/clock.h"
#include "base/map.h"
#include "model/sink.h"

/* How long after the end the last scopes, and the GPU's work on the last frames, are waited for. */
#define UT_TIME_LIMIT_GRACE_NS (300 * UT_NS_PER_MS)

struct ut_time_limit {
    struct ut_sink sink;        /* only for writing and backlogs; the owner closes `next` itself */
    struct ut_sink *next;       /* set it to NULL to discard all that follows */
    uint64_t from_ns, until_ns; /* boot time; UINT64_MAX where there is no end */
    bool has_events;            /* it has passed some on */
    struct ut_limited_track *tracks;
    size_t track_capacity;
    struct ut_map last_frames; /* by process: the number of the last frame passed on */
};

/* The delay counts from now. A duration of 0 has no end. Borrows `next`. */
void ut_time_limit_init(struct ut_time_limit *limit, struct ut_sink *next, uint64_t delay_ns,
                        uint64_t duration_ns);

/* Whether the time is over, and the events that belong to it have had time to arrive. */
bool ut_time_limit_has_passed(const struct ut_time_limit *limit);

/* Has the programs that are started from now on trace only then, and obey `top`'s switches. False
 * after a message. */
bool ut_time_limit_export(const struct ut_time_limit *limit);

void ut_time_limit_fini(struct ut_time_limit *limit);
