/* Any event as bytes that stand alone: all that is not a plain scope travels this way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/event.h"

/* As an event's time: the moment at which it is written. */
#define UT_NOW 0

enum {
    UT_MAX_EVENT_ARGS = 256,
    UT_MAX_EVENT_SIZE = 1 << 20
};

/* A multiple of 8. Of the track, only kind, name, clock_estimated and uuid are stored. */
size_t ut_event_record_size(const struct ut_event *event);

void ut_event_record_store(const struct ut_event *event, char *bytes);

/* Its texts borrow from the bytes. */
struct ut_loaded_event {
    struct ut_event event;
    struct ut_track track;
    struct ut_arg args[UT_MAX_EVENT_ARGS];
};

/* False for bytes that are not an event which its kind of track can have. */
bool ut_event_record_load(struct ut_text bytes, struct ut_loaded_event *loaded);
