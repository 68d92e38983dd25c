/* Spreads a queue's ranges over lanes, so that nesting each lane by time, as Perfetto does, puts no
 * range under one that is not its ancestor. Zeroed means empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UT_MAX_LANES 256

struct ut_lane_range {
    uint64_t start_ns, end_ns;
    uint32_t depth; /* or UT_NO_DEPTH, to nest by time alone */
};

/* The last top-level ranges of a lane, if they arrived before their parent, which may still come.
 */
struct ut_orphans {
    uint32_t depth; /* the least; 0 where there are none */
    uint64_t start_ns;
    uint64_t idle_since_ns; /* the end of what is before them */
};

struct ut_lane {
    /* The lane's last root, that one's last child, and so on. */
    struct ut_placed_range *path;
    size_t length, capacity;
    struct ut_orphans orphans;

    /* The rest is the caller's. */
    uint64_t described_epoch;
    char encoded_ids[32]; /* the fields by which a stage names its queue and this lane */
    size_t encoded_size;
};

struct ut_lanes {
    struct ut_lane *lanes;
    size_t count, capacity;
    uint64_t placed;
};

/* The range's lane, or NULL when memory runs out. Valid until the next call. */
struct ut_lane *ut_lanes_place(struct ut_lanes *lanes, struct ut_lane_range range);

void ut_lanes_fini(struct ut_lanes *lanes);
