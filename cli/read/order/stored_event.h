/* A copy of an event, with its texts and arguments, for passing it on later. It may be moved. It
 * points to the event's track, and its name's id refers to the reader's table of names. */
#pragma once

#include "base/intern.h"
#include "model/event.h"

struct ut_stored_event {
    const struct ut_track *track;
    uint32_t name_id;
    uint8_t type, role;
    bool has_details; /* all the event's other fields follow */
};

/* A multiple of 8. */
size_t ut_stored_event_size(const struct ut_event *event);

/* `to` has room for ut_stored_event_size(). The event's time is not stored. */
void ut_store_event(struct ut_stored_event *to, const struct ut_event *event);

/* Sets all of `event` but its time. It borrows from `stored`, whose arguments this points at their
 * texts. */
void ut_load_event(struct ut_stored_event *stored, const struct ut_intern *names,
                   struct ut_event *event);
