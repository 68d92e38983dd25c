/* Puts the events of a file that is in no particular order into the order that a sink expects.
 *
 * It follows Perfetto's trace processor. Begins and ends are sorted by time, and equal times keep
 * the file's order. An end belongs to the innermost open begin of its stack, or where it has a
 * name, to the innermost of that name. A stack is any number that the reader chooses: usually the
 * track's uuid, but asynchronous slices have one for each id, and share a track.
 *
 * Nothing reaches the sink before ut_slices_finish(), so events' tracks must last until then. A
 * failure refuses the input. Not thread safe. */
#pragma once

#include "base/intern.h"
#include "model/event.h"
#include "model/sink.h"
#include "read/order/sorter.h"

struct ut_slices {
    struct ut_input *input;
    const struct ut_intern *names; /* what the ids of the events' names refer to */
    struct ut_sorter edges, timeline;
    uint64_t serial;
    uint64_t *latest_ns; /* by the index of a track whose events keep their order */
    size_t latest_capacity;
};

void ut_slices_init(struct ut_slices *slices, struct ut_input *input,
                    const struct ut_intern *names);

/* Takes a BEGIN, an END, an INSTANT or a COUNTER. It also takes a TRACK_END, which says that events
 * were lost here: the stack's open begins then stay unfinished. */
void ut_slices_add(struct ut_slices *slices, const struct ut_event *event, uint64_t stack);

/* Takes a BEGIN whose `duration_ns` is known, or an INSTANT whose duration is 0. Of those that
 * start together, the longer holds the shorter. */
void ut_slices_add_complete(struct ut_slices *slices, const struct ut_event *event, uint64_t stack);

/* Takes any event of a track that is in the right order already. It keeps that order, and only
 * waits for the other tracks' events of its time. */
void ut_slices_add_ordered(struct ut_slices *slices, const struct ut_event *event);

/* Writes all events to `sink`, with `origin_ns` taken off their times, and frees everything. The
 * tracks that it adds take their indices from `*track_count`, and are ended. */
void ut_slices_finish(struct ut_slices *slices, struct ut_sink *sink, uint32_t *track_count,
                      uint64_t origin_ns);
