/* Decides where a queue's ranges start on the timeline. Zeroed means empty.
 *
 * A pipelined GPU stamps a start while it still works on earlier ranges. Drawn as stamped, each
 * range would look as long as all that it waited for. So a range is drawn from the end of the one
 * before it, which is how the report charges time too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/event.h"

/* Ranges that are nested deeper are drawn as they were stamped. */
#define UT_MAX_OVERLAP_DEPTH 32

struct ut_overlap {
    /* The latest range at each depth. Those of earlier parents remain, since a parent may come
     * late. */
    struct ut_drawn_range {
        uint64_t start_ns, drawn_start_ns, end_ns;
        enum u_trace_role role;
    } latest[UT_MAX_OVERLAP_DEPTH];
    uint32_t known; /* a bit for each depth that has one */
};

/* Takes each RANGE and INSTANT of the queue in turn, and returns when it is drawn from: at or after
 * its stamped start, and for a range not after its end. */
uint64_t ut_overlap_drawn_start(struct ut_overlap *overlap, const struct ut_event *event);
