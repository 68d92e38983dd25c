/* Turns whole slices, which come in the order of their begins, into the nested BEGIN and END events
 * that a sink expects. A slice that overlaps another without lying inside it gets a further track,
 * called a lane, so that both keep their durations.
 *
 * Set the first three fields and zero the rest. A failure refuses the input. */
#pragma once

#include "base/map.h"
#include "model/sink.h"
#include "read/input.h"
#include "read/order/heap.h"

struct ut_slice_lanes {
    struct ut_input *input;
    struct ut_sink *sink;
    uint32_t *track_count; /* the reader's next free index */

    struct ut_map by_track, by_stack;
    struct ut_heap ends;
};

/* Where a slice belongs, and how it ends. */
struct ut_slice_extent {
    uint64_t stack; /* only slices of one stack nest; see slices.h */
    struct ut_sort_key end;
    bool is_unfinished; /* `end` is where its end can no longer come */
};

/* Ends the slices that end by `moment`. Call it before each event. */
void ut_slice_lanes_advance(struct ut_slice_lanes *lanes, struct ut_sort_key moment);

/* Writes the BEGIN `event`, after setting its track to the lane that it gets. */
void ut_slice_lanes_begin(struct ut_slice_lanes *lanes, struct ut_event *event,
                          struct ut_slice_extent extent);

/* The lane on which `stack` has slices open, or else `track`. */
const struct ut_track *ut_slice_lanes_find(const struct ut_slice_lanes *lanes, uint64_t stack,
                                           const struct ut_track *track);

/* Ends all slices and the tracks that were added, and frees everything. */
void ut_slice_lanes_fini(struct ut_slice_lanes *lanes);
