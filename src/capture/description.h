/* Reads what a single record says of an event: its name, group, role and arguments. Its time and
 * its track are left to the decoder. Not thread safe. */
#pragma once

#include "capture/event_record.h"
#include "capture/sites.h"

/* Initialise `sites`; zero the rest. An event that comes out is valid until the next call. */
struct ut_description_reader {
    struct ut_sites sites;
    struct ut_bytes formatted;
    struct ut_loaded_event loaded;
};

/* Fills in `event` for a scope with a plain name. `site` is NULL where there was no memory for it.
 */
static inline void ut_description_read_site(const struct ut_site *site, struct ut_event *event)
{
    event->name = site ? site->name : (struct ut_name){UT_TEXT("(out of memory)"), 0};
    event->group = site ? site->group : NULL;
    event->format = (struct ut_name){0};
    event->arg_count = 0;
    event->role = U_TRACE_ROLE_NONE;
    event->schema = NULL;
}

/* The same for a BEGIN, FORMATTED, TYPED or TYPED_FORMATTED record, whose size has been checked. */
enum ut_outcome ut_description_read_scope(struct ut_description_reader *descriptions,
                                          const struct ut_record *record, struct ut_event *event);

/* Loads the bytes of capture/event_record.h into `descriptions->loaded`. */
enum ut_outcome ut_description_read_event(struct ut_description_reader *descriptions,
                                          struct ut_text bytes);

void ut_description_reader_fini(struct ut_description_reader *descriptions);
