/* A track's prologue is those of its events from before the window that still hold: open scopes and
 * their results, a counter's value, the last frame mark, a hang. Zeroed means empty. Not thread
 * safe. */
#pragma once

#include "model/event.h"
#include "model/named_track.h"
#include "record/kept_event.h"

struct ut_prologue {
    /* Copies, in the order in which they came. Each has the event's own time. */
    struct ut_kept_event **events;
    size_t count, capacity;
    size_t unkept_scopes; /* the innermost open ones, for which there was no room */
    struct ut_named_track edges;
};

/* Takes in an event that leaves the window; `time_ns` is its own time. A LOSS is always kept. False
 * where something that still holds is lost for lack of room. */
bool ut_prologue_add(struct ut_prologue *prologue, enum ut_track_kind kind,
                     const struct ut_kept_event *event, uint64_t time_ns);

void ut_prologue_fini(struct ut_prologue *prologue);
