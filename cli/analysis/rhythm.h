/* Finds a name that recurs at a steady pace, which --frame-on could take. Zeroed means empty. */
#pragma once

#include "analysis/memory.h"
#include "model/event.h"

/* When the events of one label ended. */
struct ut_recurrence {
    uint64_t first_ns, last_ns, last_gap_ns;
    uint64_t count, regular; /* `regular` counts the gaps that were about as long as the last */
    enum u_trace_role role;
};

struct ut_rhythms {
    UT_VECTOR(struct ut_recurrence) by_label; /* indexed by twice the label, plus one for the GPU */
};

static inline void ut_rhythms_add(struct ut_rhythms *rhythms, uint32_t label, bool gpu,
                                  enum u_trace_role role, uint64_t time_ns)
{
    size_t index = 2 * (size_t)label + gpu;
    UT_RESERVE(rhythms->by_label, index + 1);
    struct ut_recurrence *recurrence = &rhythms->by_label.items[index];
    if (!recurrence->count++)
        recurrence->first_ns = recurrence->last_ns = time_ns;
    uint64_t gap_ns = time_ns - UT_MIN(recurrence->last_ns, time_ns);
    recurrence->regular +=
        gap_ns / 2 < recurrence->last_gap_ns && recurrence->last_gap_ns / 2 < gap_ns;
    recurrence->last_ns += gap_ns;
    recurrence->last_gap_ns = gap_ns;
    recurrence->role = role;
}

/* The best label among those that recur through much of a run of `length_ns`. NULL for none. */
const struct ut_recurrence *ut_rhythms_best(const struct ut_rhythms *rhythms, uint64_t length_ns,
                                            uint32_t *label);
