/* The tracks that a reader has met in one region: threads, counters, named tracks and GPU queues.
 * Not thread safe. */
#pragma once

#include "base/bytes.h"
#include "base/map.h"
#include "capture/deferred.h"
#include "capture/layout.h"
#include "capture/scope_stack.h"
#include "capture/stream.h"
#include "model/named_track.h"

struct ut_known_track {
    struct ut_track track;
    struct ut_bytes name;
    uint64_t key;
    bool has_events; /* the sink has had an event on it */

    /* For a thread or a fiber: */
    uint64_t last_ns;
    struct ut_scope_stack scopes;

    /* For a thread: */
    struct ut_fiber fiber; /* the one that it is running */
    struct ut_bytes parts; /* the parts so far of an event that is too large for one record */
    bool active;           /* it has had an event since its name was last looked up */

    struct ut_named_track edges; /* for a track of the program's slices: those without a partner */
    bool is_fibers;              /* fibers.h keeps pointers to it */
    uint32_t unannounced_number; /* see fibers.h; 0 for all other tracks */
};

struct ut_tracks {
    struct ut_stream *stream;
    struct ut_track process;
    char process_name[sizeof(((struct ut_region_header *)0)->process_name)];
    uint32_t copy;
    struct ut_map threads, counters, others;
};

/* Copies what it needs from `header`. */
void ut_tracks_init(struct ut_tracks *tracks, struct ut_stream *stream,
                    const struct ut_region_header *header);

/* These find a track or make it, and return NULL where there are too many or memory runs out. */
struct ut_known_track *ut_tracks_thread(struct ut_tracks *tracks,
                                        const struct ut_thread_record *writer);
struct ut_known_track *ut_tracks_other(struct ut_tracks *tracks, const struct ut_track *described);

/* Writes a BEGIN or an END on the named track that it describes. False where a slice is lost; its
 * END does not count again. */
bool ut_tracks_write_edge(struct ut_tracks *tracks, struct ut_event *event);

/* Writes an event on this track. */
static inline void ut_tracks_write(const struct ut_tracks *tracks, struct ut_known_track *known,
                                   struct ut_event *event)
{
    event->track = &known->track;
    known->has_events = true;
    ut_stream_write(tracks->stream, event);
}

/* Copies the name, and tells the sink if it has changed. */
void ut_tracks_rename(struct ut_tracks *tracks, struct ut_known_track *known, struct ut_text name);

/* A thread can be renamed at any time, also by another thread. This looks up the names under
 * /proc/PID: of all threads, or of those that have had an event since the last look. */
void ut_tracks_refresh_names(struct ut_tracks *tracks, int pid, bool all);

/* Tells the sink that the track has ended, and frees it. */
void ut_tracks_end(struct ut_tracks *tracks, struct ut_known_track *known);

/* Ends them all. */
void ut_tracks_fini(struct ut_tracks *tracks);
