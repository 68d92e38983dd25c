/* Writes the begins and ends of scopes to the sink, properly nested on each thread's or fiber's
 * track, whatever order the program ended them in. Not thread safe. */
#pragma once

#include "capture/fibers.h"

/* Set `tracks`, which it borrows; zero the rest. */
struct ut_scopes {
    struct ut_tracks *tracks;
    struct ut_fibers fibers;
};

/* Abandons the scopes that `scope` shows to have been skipped, and then writes `event`, a BEGIN
 * with its time. False where the scope is dropped, for its depth or for lack of memory. */
bool ut_scopes_begin(struct ut_scopes *scopes, struct ut_known_track *track,
                     const struct ut_stack_entry *scope, struct ut_event *event);

/* Writes `event`, an ARGS with its time, for the innermost scope that code with this stack pointer
 * can be in. It first abandons those that have been skipped. */
void ut_scopes_add_args(struct ut_scopes *scopes, struct ut_known_track *track,
                        uint64_t stack_pointer, struct ut_event *event);

/* Ends the scope at `index` of the track's stack, after abandoning those inside it. An `index` that
 * is UT_SCOPE_NOT_FOUND or UT_SCOPE_END_IGNORED ends nothing. */
void ut_scopes_end(struct ut_scopes *scopes, struct ut_known_track *track, size_t index,
                   uint64_t time_ns);

/* Abandons the scope at `index` and those inside it. No END is expected for them any more. */
void ut_scopes_abandon(struct ut_scopes *scopes, struct ut_known_track *track, size_t index,
                       uint64_t time_ns);

void ut_scopes_fini(struct ut_scopes *scopes);
