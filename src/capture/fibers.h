/* The tracks for the scopes of one region that are not on a thread's own stack. Zeroed means empty.
 * Not thread safe.
 *
 * A fiber that the program announces has a track of its own. Other such scopes, of coroutines and
 * of unannounced fibers, go on numbered tracks that are reused: a scope joins the track whose
 * innermost scope is on the same stack, or else takes one that is empty. So no two that overlap
 * share a track.
 */
#pragma once

#include "capture/deferred.h"
#include "capture/tracks.h"

struct ut_fibers {
    struct ut_map announced; /* tracks by the fiber's id */
    size_t eviction_count;   /* when there are this many, the empty ones are ended */
    struct ut_map by_token;  /* the track of each open block scope */
    struct ut_unannounced_fiber *unannounced;
    size_t unannounced_count, unannounced_capacity;
};

/* The track on which a scope begins. `stack_pointer` is 0 for a coroutine's scope, which is on no
 * stack. NULL where there are too many tracks, or memory runs out. */
struct ut_known_track *ut_fibers_track_for_begin(struct ut_fibers *fibers, struct ut_tracks *tracks,
                                                 struct ut_fiber fiber, uint64_t stack_pointer);

/* The track that has the open scopes of this fiber or stack, or NULL. */
struct ut_known_track *ut_fibers_find(const struct ut_fibers *fibers, struct ut_fiber fiber,
                                      uint64_t stack_pointer);

/* Call it after the scopes of one of these tracks have changed. */
void ut_fibers_update(struct ut_fibers *fibers, struct ut_known_track *track);

/* Leaves the tracks to ut_tracks_fini(). */
void ut_fibers_fini(struct ut_fibers *fibers);
