#include "read/chrome/tracks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "read/bounds.h"
#include "read/chrome/numbers.h"

#define MAX_NAME_SIZE ((size_t)4096)

/* Further names of asynchronous events share one track in each process. */
#define MAX_ASYNC_TRACKS 4096

/* With its slot in the map, and the allocator's header. */
#define TRACK_SIZE (sizeof(struct ut_chrome_track) + 80)

/* Stand-ins for ids that are names, or that Perfetto keeps for the kernel, count from here. */
#define FIRST_MADE_UP_ID 1000000000

static bool has_room(struct ut_chrome_tracks *tracks)
{
    return tracks->by_uuid.count * TRACK_SIZE + tracks->names.memory < UT_LIMIT_STATE ||
           ut_input_fail(tracks->input,
                         "near byte %" PRIu64
                         ", threads, counters and their names pass the limit of 96 MiB",
                         ut_input_offset(tracks->input));
}

static struct ut_chrome_track *add_track(struct ut_chrome_tracks *tracks, uint64_t uuid,
                                         struct ut_chrome_track *process, enum ut_track_kind kind)
{
    if (!has_room(tracks))
        return NULL;
    struct ut_chrome_track *added = calloc(1, sizeof(*added));
    if (!added || !ut_map_put(&tracks->by_uuid, uuid, added)) {
        free(added);
        ut_input_out_of_memory(tracks->input);
        return NULL;
    }
    added->process = process ? process : added;
    added->track.index = tracks->index_count++;
    added->track.kind = kind;
    added->track.is_async = kind == UT_TRACK_NAMED;
    added->track.uuid = uuid;
    added->track.process_uuid = added->process->track.uuid;
    added->track.pid = added->process->track.pid;
    return added;
}

static uint64_t uuid_of(const struct ut_chrome_track *process, enum ut_track_kind kind,
                        struct ut_text key)
{
    return ut_hash_bytes(key.data, key.size, (process ? process->track.uuid : 0) + kind);
}

void ut_chrome_rename(struct ut_chrome_tracks *tracks, struct ut_chrome_track *track,
                      struct ut_text name)
{
    if (!name.size || !has_room(tracks))
        return;
    name.size = UT_MIN(name.size, MAX_NAME_SIZE);
    const uint32_t id = ut_intern_add(&tracks->names, name);
    if (id)
        track->track.name = ut_intern_text(&tracks->names, id);
    else
        ut_input_out_of_memory(tracks->input);
}

static int32_t number_for(struct ut_chrome_tracks *tracks, struct ut_chrome_track *track,
                          struct ut_text id)
{
    int64_t number;
    if (ut_chrome_integer(id, &number) && number > 0 && number <= INT32_MAX)
        return (int32_t)number;
    ut_chrome_rename(tracks, track, id);
    return (int32_t)(FIRST_MADE_UP_ID + tracks->made_up_ids++);
}

struct ut_chrome_track *ut_chrome_process(struct ut_chrome_tracks *tracks, struct ut_text pid)
{
    const uint64_t uuid = uuid_of(NULL, UT_TRACK_PROCESS, pid);
    struct ut_chrome_track *process = ut_map_get(&tracks->by_uuid, uuid);
    if (!process && (process = add_track(tracks, uuid, NULL, UT_TRACK_PROCESS)))
        process->track.pid = number_for(tracks, process, pid);
    return process;
}

struct ut_chrome_track *ut_chrome_thread(struct ut_chrome_tracks *tracks,
                                         struct ut_chrome_track *process, struct ut_text tid)
{
    const uint64_t uuid = uuid_of(process, UT_TRACK_THREAD, tid);
    struct ut_chrome_track *thread = ut_map_get(&tracks->by_uuid, uuid);
    if (!thread && (thread = add_track(tracks, uuid, process, UT_TRACK_THREAD)))
        thread->track.tid = number_for(tracks, thread, tid);
    return thread;
}

struct ut_chrome_track *ut_chrome_named_track(struct ut_chrome_tracks *tracks,
                                              struct ut_chrome_track *process,
                                              enum ut_track_kind kind, struct ut_text name)
{
    struct ut_chrome_track *track = ut_map_get(&tracks->by_uuid, uuid_of(process, kind, name));
    if (!track && kind == UT_TRACK_NAMED && tracks->async_count++ >= MAX_ASYNC_TRACKS) {
        name = UT_TEXT("async");
        track = ut_map_get(&tracks->by_uuid, uuid_of(process, kind, name));
    }
    if (!track && (track = add_track(tracks, uuid_of(process, kind, name), process, kind)))
        ut_chrome_rename(tracks, track, name);
    return track;
}

void ut_chrome_settle_names(struct ut_chrome_tracks *tracks)
{
    for (size_t i = 0; i < tracks->by_uuid.capacity; i++) {
        struct ut_chrome_track *track = tracks->by_uuid.slots[i].value;
        if (track)
            track->track.process_name = track->process->track.name;
    }
}

void ut_chrome_tracks_fini(struct ut_chrome_tracks *tracks, struct ut_sink *sink)
{
    for (size_t i = 0; i < tracks->by_uuid.capacity; i++) {
        struct ut_chrome_track *track = tracks->by_uuid.slots[i].value;
        if (track)
            sink->write(sink,
                        &(struct ut_event){.type = UT_EVENT_TRACK_END, .track = &track->track});
        free(track);
    }
    ut_map_fini(&tracks->by_uuid);
    ut_intern_fini(&tracks->names);
}
