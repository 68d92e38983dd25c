/* What holds the GPU's memory. Objects of one kind and one name form a group. An allocation that
 * has no name is left out once a buffer or an image lies in it, since those say more. */
#pragma once

#include "analysis/moments.h"
#include "base/intern.h"

struct ut_allocation_group {
    struct ut_text kind, name; /* the name may be empty */
    struct ut_process *process;
    uint64_t bytes, count;           /* at present */
    uint64_t peak_bytes, peak_count; /* the most bytes at once, and how many objects had them */
};

/* Zeroed means empty. */
struct ut_allocations {
    UT_VECTOR(struct ut_allocation_group *) groups; /* once finished, the largest peak first */
    bool overflowed;                                /* some objects are left out */
    bool is_past_selection;
    struct ut_map groups_by_name, objects_by_id;
    struct ut_intern texts;
    UT_VECTOR(struct ut_allocation_change) changes[2]; /* of this round and the last */
};

/* Takes an INSTANT, and returns whether it is one of an allocation. */
bool ut_allocations_add(struct ut_allocations *allocations, struct ut_process *process,
                        const struct ut_event *event);

/* Applies the changes of the round before, once its spans have been tallied. */
void ut_allocations_end_round(struct ut_allocations *allocations, const struct ut_moments *moments);

/* Call it after the last round. */
void ut_allocations_finish(struct ut_allocations *allocations);

void ut_allocations_fini(struct ut_allocations *allocations);
