/* Reads what a single record says of an event: its name, group, role and arguments. Its time and
 * its track are left to the decoder. Not thread safe. */
#pragma once

#include "capture/event_record.h"
#include "capture/sites.h"

/* Initialise `sites`; zero the rest. An event that comes out is valid until the next call. */
struct ut_describer {
    struct ut_sites sites;
    struct ut_bytes formatted;
    struct ut_loaded_event loaded;
};

/* Fills in `event` for a scope with a plain name. `site` is NULL where there was no memory for it.
 */
static inline void ut_describe_site(const struct ut_site *site, struct ut_event *event)
{
    event->name = site ? site->name : (struct ut_name){UT_TEXT("(out of memory)"), 0};
    event->group = site ? site->group : NULL;
    event->format = (struct ut_name){0};
    event->arg_count = 0;
    event->role = U_TRACE_ROLE_NONE;
    event->schema = NULL;
}

/* The same for a BEGIN, FORMATTED, TYPED or TYPED_FORMATTED record, whose size has been checked. */
enum ut_outcome ut_describe_scope(struct ut_describer *describer, const struct ut_record *record,
                                  struct ut_event *event);

/* Loads the bytes of capture/event_record.h into `describer->loaded`. */
enum ut_outcome ut_describe_event(struct ut_describer *describer, struct ut_text bytes);

void ut_describer_fini(struct ut_describer *describer);
