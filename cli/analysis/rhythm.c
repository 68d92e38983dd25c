#include "analysis/rhythm.h"

#include "model/range_tree.h"

#define LEAST_BEATS 6
#define LEAST_REGULAR_PERCENT 60
#define LEAST_REGULAR_PERCENT_OF_INTERVALS 35 /* less, since programs use these as frames */

static bool is_rhythm(const struct ut_beat *beat, uint64_t length_ns)
{
    unsigned percent = beat->role == U_TRACE_ROLE_INTERVAL ? LEAST_REGULAR_PERCENT_OF_INTERVALS
                                                           : LEAST_REGULAR_PERCENT;
    /* A poll is recorded only when the GPU was late, so some frames have none. */
    return beat->role != U_TRACE_ROLE_POLL_GPU && beat->count >= LEAST_BEATS &&
           beat->regular * 100 >= (beat->count - 2) * percent &&
           beat->last_ns - beat->first_ns >= length_ns / 4;
}

/* A name that the program chose is best, above all one that spans submits. Next is the wait that
 * ends each round of its work. */
static unsigned merit(const struct ut_beat *beat)
{
    switch (beat->role) {
    case U_TRACE_ROLE_INTERVAL:
        return 3;
    case U_TRACE_ROLE_NONE:
    case U_TRACE_ROLE_LABEL:
        return 2;
    case U_TRACE_ROLE_WAIT_GPU:
        return 1;
    default:
        return 0;
    }
}

/* The slower of two rhythms is the outer loop. */
static bool is_better(const struct ut_beat *beat, const struct ut_beat *other)
{
    if (beat->count < other->count * 2 / 3 || other->count < beat->count * 2 / 3 ||
        merit(beat) == merit(other))
        return beat->count < other->count;
    return merit(beat) > merit(other);
}

const struct ut_beat *ut_rhythms_best(const struct ut_rhythms *rhythms, uint64_t length_ns,
                                      uint32_t *label)
{
    const struct ut_beat *best = NULL;
    for (size_t i = 2 * (UT_OTHER_LABEL + 1); i < rhythms->beats.capacity; i++) {
        const struct ut_beat *beat = &rhythms->beats.items[i];
        if (is_rhythm(beat, length_ns) && (!best || is_better(beat, best))) {
            best = beat;
            *label = (uint32_t)(i / 2);
        }
    }
    return best;
}
