#include "analysis/rhythm.h"

#include "model/range_tree.h"

#define LEAST_COUNT 6
#define LEAST_REGULAR_PERCENT 60
#define LEAST_REGULAR_PERCENT_OF_INTERVALS 35 /* less, since programs use these as frames */

static bool is_rhythm(const struct ut_recurrence *recurrence, uint64_t length_ns)
{
    unsigned percent = recurrence->role == U_TRACE_ROLE_INTERVAL
                           ? LEAST_REGULAR_PERCENT_OF_INTERVALS
                           : LEAST_REGULAR_PERCENT;
    /* A poll is recorded only when the GPU was late, so some frames have none. */
    return recurrence->role != U_TRACE_ROLE_POLL_GPU && recurrence->count >= LEAST_COUNT &&
           recurrence->regular * 100 >= (recurrence->count - 2) * percent &&
           recurrence->last_ns - recurrence->first_ns >= length_ns / 4;
}

/* A name that the program chose is best, above all one that spans submits. Next is the wait that
 * ends each round of its work. */
static unsigned merit(const struct ut_recurrence *recurrence)
{
    switch (recurrence->role) {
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
static bool is_better(const struct ut_recurrence *recurrence, const struct ut_recurrence *other)
{
    if (recurrence->count < other->count * 2 / 3 || other->count < recurrence->count * 2 / 3 ||
        merit(recurrence) == merit(other))
        return recurrence->count < other->count;
    return merit(recurrence) > merit(other);
}

const struct ut_recurrence *ut_rhythms_best(const struct ut_rhythms *rhythms, uint64_t length_ns,
                                            uint32_t *label)
{
    const struct ut_recurrence *best = NULL;
    for (size_t i = 2 * (UT_OTHER_LABEL + 1); i < rhythms->by_label.capacity; i++) {
        const struct ut_recurrence *recurrence = &rhythms->by_label.items[i];
        if (is_rhythm(recurrence, length_ns) && (!best || is_better(recurrence, best))) {
            best = recurrence;
            *label = (uint32_t)(i / 2);
        }
    }
    return best;
}
