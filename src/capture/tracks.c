#include "capture/tracks.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"

enum {
    MAX_TRACKS = 1 << 17,
    /* Beyond this many, a named track is forgotten whenever it has no open slice. It gets the same
     * uuid if it is used again. */
    MAX_IDLE_TRACKS = 4096,
    MAX_COUNTERS = 2048
};

static uint64_t derive_uuid(const struct ut_tracks *tracks, enum ut_track_kind kind, uint64_t key)
{
    return ut_hash_number(ut_hash_number(tracks->process.uuid + kind) ^ key);
}

void ut_tracks_init(struct ut_tracks *tracks, struct ut_stream *stream,
                    const struct ut_region_header *header)
{
    *tracks = (struct ut_tracks){.stream = stream, .copy = header->copy};
    memcpy(tracks->process_name, header->process_name, sizeof(tracks->process_name) - 1);
    int32_t pid = header->pid;
    uint64_t uuid = ut_hash_number((uint64_t)header->image << 32 | (uint32_t)pid);
    tracks->process = (struct ut_track){
        .index = ut_stream_take_index(stream),
        .kind = UT_TRACK_PROCESS,
        .uuid = uuid,
        .process_uuid = uuid,
        .pid = pid,
        .process_name = ut_text_of(tracks->process_name),
    };
}

static struct ut_map *map_of(struct ut_tracks *tracks, enum ut_track_kind kind)
{
    if (kind == UT_TRACK_THREAD)
        return &tracks->threads;
    return kind == UT_TRACK_COUNTER ? &tracks->counters : &tracks->others;
}

static void write_track_event(const struct ut_tracks *tracks, const struct ut_track *track,
                              enum ut_event_type type)
{
    ut_stream_write(tracks->stream,
                    &(struct ut_event){.type = type, .track = track, .time_ns = ut_boot_ns()});
}

void ut_tracks_rename(struct ut_tracks *tracks, struct ut_known_track *known, struct ut_text name)
{
    name.size = UT_MIN(name.size, U_TRACE_MAX_NAME);
    if (ut_text_equal(name, known->track.name))
        return;
    ut_bytes_clear(&known->name);
    ut_bytes_append(&known->name, name.data, name.size);
    known->track.name = ut_bytes_text(&known->name);
    if (known->has_events)
        write_track_event(tracks, &known->track, UT_EVENT_TRACK_RENAMED);
}

static struct ut_known_track *add(struct ut_tracks *tracks, enum ut_track_kind kind, uint64_t key,
                                  struct ut_text name)
{
    struct ut_map *map = map_of(tracks, kind);
    struct ut_known_track *known = map->count < MAX_TRACKS ? calloc(1, sizeof(*known)) : NULL;
    if (!known || !ut_map_put(map, key, known)) {
        free(known);
        return NULL;
    }
    known->key = key;
    known->track = tracks->process;
    known->track.index = ut_stream_take_index(tracks->stream);
    known->track.kind = kind;
    known->track.uuid = derive_uuid(tracks, kind, key);
    ut_tracks_rename(tracks, known, name);
    return known;
}

static void destroy(struct ut_tracks *tracks, struct ut_known_track *known)
{
    if (known->has_events)
        write_track_event(tracks, &known->track, UT_EVENT_TRACK_END);
    ut_stream_return_index(tracks->stream, known->track.index);
    ut_bytes_fini(&known->name);
    ut_bytes_fini(&known->parts);
    ut_scope_stack_fini(&known->scopes);
    ut_named_track_fini(&known->edges);
    free(known);
}

static void end_all(struct ut_tracks *tracks, struct ut_map *map)
{
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value)
            destroy(tracks, map->slots[i].value);
    }
    ut_map_fini(map);
}

struct ut_known_track *ut_tracks_thread(struct ut_tracks *tracks,
                                        const struct ut_thread_record *writer)
{
    struct ut_known_track *known = ut_map_get(&tracks->threads, writer->id);
    if (known)
        return known;
    struct ut_text name = {writer->name, strnlen(writer->name, sizeof(writer->name))};
    known = add(tracks, UT_TRACK_THREAD, writer->id, name);
    if (known) {
        /* The uuid comes from the tid, so that all copies of the library give a thread one
         * track. */
        known->track.tid = writer->tid;
        known->track.uuid = derive_uuid(tracks, UT_TRACK_THREAD, (uint32_t)writer->tid);
    }
    return known;
}

static uint64_t key_of(const struct ut_tracks *tracks, const struct ut_track *described)
{
    if (described->kind == UT_TRACK_COUNTER)
        return ut_hash_bytes(described->name.data, described->name.size, 0);
    return ut_hash_number(described->uuid) ^ ((uint64_t)tracks->copy << 8 | described->kind);
}

struct ut_known_track *ut_tracks_other(struct ut_tracks *tracks, const struct ut_track *described)
{
    const bool is_counter = described->kind == UT_TRACK_COUNTER;
    const uint64_t key = key_of(tracks, described);
    struct ut_known_track *known = ut_map_get(map_of(tracks, described->kind), key);
    if (!known) {
        /* Counter tracks can be evicted, since they hold no state and get the same uuid again. */
        if (is_counter && tracks->counters.count == MAX_COUNTERS)
            end_all(tracks, &tracks->counters);
        known = add(tracks, described->kind, key, described->name);
    }
    if (!known || known->track.kind != described->kind)
        return NULL;
    known->track.level = described->level;
    known->track.clock_estimated = described->clock_estimated;
    known->track.notes = described->notes;
    return known;
}

bool ut_tracks_write_edge(struct ut_tracks *tracks, struct ut_event *event)
{
    const struct ut_edge edge = {.time_ns = event->time_ns, .is_end = event->type == UT_EVENT_END};
    /* The ends of lost slices would wait for their begins for ever, so they get half of the room.
     */
    if (edge.is_end && tracks->others.count >= MAX_TRACKS / 2 &&
        !ut_map_get(&tracks->others, key_of(tracks, event->track)))
        return true;
    struct ut_known_track *known = ut_tracks_other(tracks, event->track);
    if (!known)
        return edge.is_end;
    ut_tracks_write(tracks, known, event);
    struct ut_edge partner;
    /* A fiber's track never comes here, unless the program has overwritten its buffer. */
    if (ut_named_track_pair(&known->edges, edge, &partner) && !known->edges.count &&
        tracks->others.count > MAX_IDLE_TRACKS && !known->is_fibers)
        ut_tracks_end(tracks, known);
    return true;
}

static void refresh_name(struct ut_tracks *tracks, struct ut_known_track *thread, int pid)
{
    char path[64], name[UT_THREAD_NAME_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, (int)thread->track.tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t size = read(fd, name, sizeof(name));
    close(fd);
    if (size > 1)
        ut_tracks_rename(tracks, thread, (struct ut_text){name, (size_t)size - 1});
}

void ut_tracks_refresh_names(struct ut_tracks *tracks, int pid, bool all)
{
    for (size_t i = 0; i < tracks->threads.capacity; i++) {
        struct ut_known_track *thread = tracks->threads.slots[i].value;
        if (thread && thread->has_events && (all || thread->active)) {
            thread->active = false;
            refresh_name(tracks, thread, pid);
        }
    }
}

void ut_tracks_end(struct ut_tracks *tracks, struct ut_known_track *known)
{
    ut_map_remove(map_of(tracks, known->track.kind), known->key);
    destroy(tracks, known);
}

void ut_tracks_fini(struct ut_tracks *tracks)
{
    end_all(tracks, &tracks->threads);
    end_all(tracks, &tracks->counters);
    end_all(tracks, &tracks->others);
    write_track_event(tracks, &tracks->process, UT_EVENT_TRACK_END);
    ut_stream_return_index(tracks->stream, tracks->process.index);
}
