/* The tracks of a trace in Chrome's JSON format. They last until the end of the file, and their
 * names are settled only then, since metadata may come last.
 *
 * Set `input` and zero the rest. A function that returns NULL has refused the input. */
#pragma once

#include "base/intern.h"
#include "model/sink.h"
#include "read/input.h"

struct ut_chrome_track {
    struct ut_track track;
    struct ut_chrome_track *process;
};

struct ut_chrome_tracks {
    struct ut_input *input;
    struct ut_map by_uuid;
    struct ut_intern names;
    uint32_t index_count, made_up_ids, async_count;
};

/* An id is a number or, from some writers, a name. */
struct ut_chrome_track *ut_chrome_process(struct ut_chrome_tracks *tracks, struct ut_text pid);
struct ut_chrome_track *ut_chrome_thread(struct ut_chrome_tracks *tracks,
                                         struct ut_chrome_track *process, struct ut_text tid);

/* The process's counter of that name, or its track for asynchronous events of that name. */
struct ut_chrome_track *ut_chrome_named_track(struct ut_chrome_tracks *tracks,
                                              struct ut_chrome_track *process,
                                              enum ut_track_kind kind, struct ut_text name);

void ut_chrome_rename(struct ut_chrome_tracks *tracks, struct ut_chrome_track *track,
                      struct ut_text name);

/* Gives each track the name of its process. Call it before any event reaches a sink. */
void ut_chrome_settle_names(struct ut_chrome_tracks *tracks);

/* Ends every track, and frees all. */
void ut_chrome_tracks_fini(struct ut_chrome_tracks *tracks, struct ut_sink *sink);
