/* Keeps a named track balanced. Its begins and ends come from several threads, so in any order, and
 * are paired by time. Zeroed means empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ut_edge {
    uint64_t time_ns;
    bool is_end, is_dropped;
};

/* Begins that are open, and ends that wait for their begin. */
struct ut_named_track {
    struct ut_edge *edges;
    size_t count, capacity;
};

/* Makes room for one more edge. False where there is none. */
bool ut_named_track_reserve(struct ut_named_track *track);

/* Takes out the edge's partner and returns true, or else keeps the edge if there is room. */
bool ut_named_track_pair(struct ut_named_track *track, struct ut_edge edge,
                         struct ut_edge *partner);

void ut_named_track_fini(struct ut_named_track *track);
