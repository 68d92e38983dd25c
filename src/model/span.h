/* A finished range or scope, with its place in a tree and the time that is charged to it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/range_tree.h"

struct ut_span {
    struct ut_range_node *node;
    uint64_t start_ns, end_ns; /* as they were stamped */
    /* A pipelined GPU stamps a start while it still works on earlier ranges. This is when it had
     * finished those. */
    uint64_t charged_from_ns;
    uint64_t self_ns;    /* the time charged to this span and to no other on its track */
    uint32_t frame;      /* or UT_NO_FRAME */
    uint32_t submission; /* see ut_span_submission(); 0 for none */

    /* The queue was busy from start to end. It is not set where that tells nothing new, as for a
     * range inside a command buffer. */
    bool busy;

    /* These are the caller's. */
    bool counted;
    uint32_t track, tag, hotspot;
};

/* A submission's id in 32 bits, which tell it from the others of its process and keep their order.
 */
static inline uint32_t ut_span_submission(uint64_t submission_id)
{
    return (uint32_t)(submission_id + (submission_id >> 32) * 0x9e3779b1u);
}
