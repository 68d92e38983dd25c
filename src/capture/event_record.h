/* The general encoding of an event, used for everything except scopes whose name, format or schema
 * is in a site.
 *
 * `site` is the site that holds the event's schema, and the bytes then leave out what the schema
 * says. Where it is 0, they stand alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "model/event.h"

/* As an event's time: the moment at which it is written. */
#define UT_NOW 0

enum {
    UT_MAX_EVENT_ARGS = UT_MAX_SCHEMA_ARGS,
    UT_MAX_EVENT_SIZE = 1 << 20
};

/* A multiple of 8. Of the track, only kind, level, name, clock_estimated, notes and uuid are
 * stored. */
size_t ut_event_record_size(const struct ut_event *event, uint32_t site);

void ut_event_record_store(const struct ut_event *event, uint32_t site, char *bytes);

/* The site that they were stored with. */
uint32_t ut_event_record_site(struct ut_text bytes);

/* Its texts borrow from the bytes. */
struct ut_loaded_event {
    struct ut_event event;
    struct ut_track track;
    struct ut_arg args[UT_MAX_EVENT_ARGS];
};

/* `schema` is that of the bytes' site, or NULL. An event that bears its name has it as
 * `schema->name` itself. False for bytes that are not an event which its kind of track can have. */
bool ut_event_record_load(struct ut_text bytes, const struct ut_schema *schema,
                          struct ut_loaded_event *loaded);
