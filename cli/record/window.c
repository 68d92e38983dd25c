#include "record/window.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "capture/event_record.h"
#include "record/fifo.h"
#include "record/gpu_objects.h"
#include "record/prologue.h"

enum {
    MAX_ENDED_COUNTERS = 1 << 16
};

/* An index is reused after its track ends, so the window keeps a list of tracks for each index.
 * Each has a TRACK_END in the queue, except the newest. */
struct kept_track {
    struct kept_track *next;
    struct ut_track track;
    struct ut_bytes names;
    struct ut_prologue prologue;

    /* After memory has run out, these keep each END with its own BEGIN. */
    size_t dropped_depth; /* scopes that are open, but whose BEGIN was dropped */
    size_t ends_to_keep;  /* ENDs that wait for room, the last of them at `end_ns` */
    uint64_t end_ns;
};

/* A process's objects outlive its threads. They are replayed on a copy of the first one's track. */
struct object_owner {
    struct kept_track thread;
    struct ut_gpu_objects objects;
};

struct track_slot {
    struct kept_track *oldest, *newest;
    struct kept_track *replayed;
    bool is_live; /* the newest has not ended */
};

struct ut_window {
    struct ut_sink sink;
    struct ut_fifo events;
    uint64_t length_ns, newest_ns, hold_ns;
    uint64_t dropped, last_drop_ns; /* for lack of memory */
    struct track_slot *slots;
    size_t slot_capacity;
    /* By uuid. The stream ends the tracks of counters when there are many, but their values hold
     * until the process ends. */
    struct ut_map ended_counters;
    struct ut_map object_owners; /* by the uuid of the process */
    struct ut_bytes *names;      /* by id */
    size_t name_capacity;
    struct ut_loaded_event loaded;
};

static void copy_track(struct kept_track *kept, const struct ut_track *track)
{
    ut_bytes_clear(&kept->names);
    ut_bytes_printf(&kept->names, "%s", "");
    ut_bytes_append(&kept->names, track->name.data, track->name.size);
    ut_bytes_append(&kept->names, track->process_name.data, track->process_name.size);
    kept->track = *track;
    kept->track.name = kept->track.process_name = (struct ut_text){0};
    if (!kept->names.failed) {
        kept->track.name = (struct ut_text){kept->names.data, track->name.size};
        kept->track.process_name =
            (struct ut_text){kept->names.data + track->name.size, track->process_name.size};
    }
}

static struct kept_track *keep_track(struct ut_window *window, const struct ut_track *track)
{
    if (!UT_ARRAY_RESERVE(window->slots, window->slot_capacity, (size_t)track->index + 1))
        return NULL;
    struct track_slot *slot = &window->slots[track->index];
    if (slot->is_live) {
        slot->newest->track.clock_estimated = track->clock_estimated;
        slot->newest->track.notes = track->notes;
        return slot->newest;
    }
    struct kept_track *kept = calloc(1, sizeof(*kept));
    if (!kept)
        return NULL;
    copy_track(kept, track);
    *(slot->oldest ? &slot->newest->next : &slot->oldest) = kept;
    slot->is_live = true;
    return slot->newest = kept;
}

static void free_track(struct kept_track *track)
{
    if (!track)
        return;
    ut_prologue_fini(&track->prologue);
    ut_bytes_fini(&track->names);
    free(track);
}

static void free_owner(struct object_owner *owner)
{
    if (!owner)
        return;
    ut_gpu_objects_fini(&owner->objects);
    ut_bytes_fini(&owner->thread.names);
    free(owner);
}

/* NULL when memory runs out. */
static struct object_owner *owner_of(struct ut_window *window, const struct ut_track *thread)
{
    struct object_owner *owner = ut_map_get(&window->object_owners, thread->process_uuid);
    if (owner)
        return owner;
    owner = calloc(1, sizeof(*owner));
    if (!owner || !ut_map_put(&window->object_owners, thread->process_uuid, owner)) {
        free(owner);
        return NULL;
    }
    copy_track(&owner->thread, thread);
    return owner;
}

static struct kept_track *take_oldest_track(struct track_slot *slot)
{
    struct kept_track *track = slot->oldest;
    slot->oldest = track->next;
    return track;
}

static void count_dropped(struct ut_window *window, uint64_t count)
{
    window->dropped += count;
    window->last_drop_ns = ut_boot_ns();
}

static void forget_counters_of(struct ut_window *window, uint64_t process_uuid)
{
    struct ut_map *counters = &window->ended_counters;
    for (size_t i = 0; counters->count && i < counters->capacity;) {
        const struct kept_track *counter = counters->slots[i].value;
        /* A removal may move another entry into this slot. */
        if (counter && counter->track.process_uuid == process_uuid)
            free_track(ut_map_remove(counters, counter->track.uuid));
        else
            i++;
    }
}

static void forget_track(struct ut_window *window, struct kept_track *track)
{
    if (track->track.kind == UT_TRACK_PROCESS) {
        forget_counters_of(window, track->track.process_uuid);
        free_owner(ut_map_remove(&window->object_owners, track->track.process_uuid));
    } else if (track->track.kind == UT_TRACK_COUNTER) {
        free_track(ut_map_remove(&window->ended_counters, track->track.uuid));
        if (window->ended_counters.count < MAX_ENDED_COUNTERS &&
            ut_map_put(&window->ended_counters, track->track.uuid, track))
            return;
        count_dropped(window, 1);
    }
    free_track(track);
}

static bool keep_name(struct ut_window *window, struct ut_name name)
{
    if (!name.id || !UT_ARRAY_RESERVE(window->names, window->name_capacity, (size_t)name.id + 1))
        return false;
    struct ut_bytes *kept = &window->names[name.id];
    if (!kept->data)
        ut_bytes_append(kept, name.text.data, name.text.size);
    return kept->size == name.text.size;
}

/* The result is valid until the next call. NULL for an event that its track cannot have. */
static struct ut_event *load_event(struct ut_window *window, const struct ut_kept_event *kept,
                                   const struct kept_track *track)
{
    struct ut_event *event = &window->loaded.event;
    if (kept->is_plain) {
        *event = (struct ut_event){.type = kept->type, .time_ns = kept->time_ns};
        if (kept->detail)
            event->name =
                (struct ut_name){ut_bytes_text(&window->names[kept->detail]), kept->detail};
    } else if (!ut_event_record_load((struct ut_text){(const char *)(kept + 1), kept->detail}, NULL,
                                     &window->loaded)) {
        return NULL;
    }
    event->track = &track->track;
    return event;
}

static void add_to_prologue(struct ut_window *window, const struct ut_kept_event *kept,
                            struct kept_track *track)
{
    const enum ut_track_kind kind = track->track.kind;
    uint64_t time_ns = kept->time_ns;
    if (kind == UT_TRACK_NAMED || kept->type == UT_EVENT_LOSS) {
        const struct ut_event *event = load_event(window, kept, track);
        if (!event || (event->type == UT_EVENT_LOSS && !ut_is_missing_process(event)))
            return;
        time_ns = event->time_ns;
    } else if (kind == UT_TRACK_COUNTER) {
        free_track(ut_map_remove(&window->ended_counters, track->track.uuid));
    }
    if (!ut_prologue_add(&track->prologue, kind, kept, time_ns))
        count_dropped(window, 1);
}

static void keep_if_gpu_object(struct ut_window *window, const struct ut_kept_event *kept,
                               const struct kept_track *track)
{
    const struct ut_event *instant = load_event(window, kept, track);
    if (!instant || !ut_describes_gpu_object(instant))
        return;
    struct object_owner *owner = owner_of(window, &track->track);
    if (!owner || !ut_gpu_objects_add(&owner->objects, instant, kept))
        count_dropped(window, 1);
}

static void forget_event(struct ut_window *window, const struct ut_kept_event *kept)
{
    struct track_slot *slot = &window->slots[kept->track];
    if (kept->type == UT_EVENT_TRACK_END)
        forget_track(window, take_oldest_track(slot));
    else if (kept->type == UT_EVENT_INSTANT && slot->oldest->track.kind == UT_TRACK_THREAD)
        keep_if_gpu_object(window, kept, slot->oldest);
    else
        add_to_prologue(window, kept, slot->oldest);
    ut_fifo_pop(&window->events, ut_kept_event_size(kept));
}

static const struct ut_kept_event *oldest_event(const struct ut_window *window)
{
    struct ut_fifo_cursor cursor = ut_fifo_begin(&window->events);
    return ut_fifo_peek(&cursor);
}

uint64_t ut_window_start_ns(const struct ut_window *window)
{
    return window->newest_ns - UT_MIN(window->newest_ns, window->length_ns);
}

void ut_window_hold(struct ut_window *window, uint64_t from_ns)
{
    window->hold_ns = from_ns;
}

static void forget_old_events(struct ut_window *window)
{
    const uint64_t start_ns = UT_MIN(ut_window_start_ns(window), window->hold_ns);
    if (window->last_drop_ns < start_ns)
        window->dropped = 0;
    for (const struct ut_kept_event *kept; (kept = oldest_event(window));
         forget_event(window, kept)) {
        if (kept->time_ns < start_ns)
            continue;
        if (window->events.memory <= (size_t)UT_WINDOW_MAX_MB << 20)
            break;
        UT_LOG_ONCE("the last seconds do not fit in %d MB, so snapshots will be shorter",
                    UT_WINDOW_MAX_MB);
    }
}

/* The time that decides when an event leaves the window. Threads and counters use their own. Others
 * use the time of their arrival, because a named track's times are whatever the program gave. A
 * hang does not advance the window, since it is noticed long after its cause. */
static uint64_t leaving_time(struct ut_window *window, const struct ut_event *event)
{
    const enum ut_track_kind kind = event->track->kind;
    if ((kind == UT_TRACK_THREAD || kind == UT_TRACK_COUNTER) &&
        event->type != UT_EVENT_TRACK_END) {
        window->newest_ns = UT_MAX(window->newest_ns, event->time_ns);
        return event->time_ns;
    }
    if (event->type != UT_EVENT_HANG && event->type != UT_EVENT_TRACK_END)
        window->newest_ns = UT_MAX(window->newest_ns, ut_boot_ns());
    return window->newest_ns;
}

static bool is_plain(struct ut_window *window, const struct ut_event *event)
{
    if (event->type == UT_EVENT_TRACK_END)
        return true;
    if (event->track->kind != UT_TRACK_THREAD)
        return false;
    return event->type == UT_EVENT_END ||
           (event->type == UT_EVENT_BEGIN && !event->format.text.size && !event->flow_id &&
            !event->submission_id && !event->arg_count && !event->role &&
            keep_name(window, event->name));
}

/* False when memory runs out. */
static bool keep_event(struct ut_window *window, const struct ut_event *event)
{
    bool plain = is_plain(window, event);
    size_t size = plain ? 0 : ut_event_record_size(event, 0);
    struct ut_kept_event *kept = ut_fifo_push(&window->events, sizeof(*kept) + size);
    if (!kept)
        return false;

    uint32_t name_id = event->type == UT_EVENT_BEGIN ? event->name.id : 0;
    *kept = (struct ut_kept_event){leaving_time(window, event), event->track->index, event->type,
                                   plain, plain ? name_id : (uint32_t)size};
    if (!plain)
        ut_event_record_store(event, 0, (char *)(kept + 1));
    if (event->type == UT_EVENT_TRACK_END)
        window->slots[event->track->index].is_live = false;
    if (window->events.memory > (size_t)UT_WINDOW_MAX_MB << 20)
        forget_old_events(window);
    return true;
}

/* Whether all the ENDs that waited for room are in the queue now. */
static bool keep_waiting_ends(struct ut_window *window, struct kept_track *track)
{
    for (; track->ends_to_keep; track->ends_to_keep--) {
        const struct ut_event end = {
            .type = UT_EVENT_END, .track = &track->track, .time_ns = track->end_ns};
        if (!keep_event(window, &end))
            return false;
    }
    return true;
}

/* `track` is NULL if there was no memory for the track either. */
static void drop_event(struct ut_window *window, struct kept_track *track,
                       const struct ut_event *event)
{
    UT_LOG_ONCE("the recorder is out of memory, and loses events");
    const bool is_end = event->type == UT_EVENT_END || event->type == UT_EVENT_TRACK_END;
    count_dropped(window, event->type == UT_EVENT_LOSS ? event->count : !is_end);

    if (track && event->type == UT_EVENT_BEGIN) {
        track->dropped_depth++;
    } else if (track && event->type == UT_EVENT_END && track->dropped_depth) {
        track->dropped_depth--;
    } else if (track && event->type == UT_EVENT_END) {
        track->ends_to_keep++;
        track->end_ns = event->time_ns;
    }
}

static void write_event(struct ut_sink *sink, const struct ut_event *event)
{
    struct ut_window *window = UT_CONTAINER_OF(sink, struct ut_window, sink);
    struct kept_track *track = keep_track(window, event->track);
    if (track && event->type == UT_EVENT_TRACK_RENAMED) {
        copy_track(track, event->track);
        return;
    }
    bool may_keep = track && (event->type == UT_EVENT_TRACK_END ||
                              (!track->dropped_depth && keep_waiting_ends(window, track)));
    if (!may_keep || !keep_event(window, event))
        drop_event(window, track, event);
}

static void report_drops(const struct ut_window *window, struct ut_sink *sink)
{
    for (size_t index = 0; window->dropped && index < window->slot_capacity; index++) {
        const struct kept_track *track = window->slots[index].oldest;
        if (track) {
            sink->write(sink, &(struct ut_event){.type = UT_EVENT_LOSS,
                                                 .track = &track->track,
                                                 .time_ns = window->last_drop_ns,
                                                 .count = window->dropped});
            return;
        }
    }
}

static uint64_t earliest_time(const struct ut_window *window)
{
    uint64_t earliest_ns = window->newest_ns;
    struct ut_fifo_cursor cursor = ut_fifo_begin(&window->events);
    for (const struct ut_kept_event *kept; (kept = ut_fifo_peek(&cursor));
         cursor.offset += ut_kept_event_size(kept))
        earliest_ns = UT_MIN(earliest_ns, kept->time_ns);
    return earliest_ns;
}

/* Most of the frame that was running when the window began is gone. Without the mark of its start,
 * an analysis sets it apart, so that mark is written only where it is held. */
static void replay_prologue(struct ut_window *window, const struct kept_track *track,
                            uint64_t start_ns, struct ut_sink *sink)
{
    for (size_t i = 0; i < track->prologue.count; i++) {
        struct ut_event *event = load_event(window, track->prologue.events[i], track);
        if (!event || (event->type == UT_EVENT_FRAME && event->time_ns < window->hold_ns))
            continue;
        /* A value that was set long ago must not stretch the trace back to then. */
        if (event->type == UT_EVENT_COUNTER || event->type == UT_EVENT_LOSS)
            event->time_ns = UT_MAX(event->time_ns, start_ns - (start_ns > 0));
        sink->write(sink, event);
    }
}

/* Each takes an index that no other track has, and gives it back. */
static void replay_ended_counters(struct ut_window *window, uint64_t start_ns, struct ut_sink *sink)
{
    for (size_t i = 0; i < window->ended_counters.capacity; i++) {
        struct kept_track *counter = window->ended_counters.slots[i].value;
        if (!counter)
            continue;
        counter->track.index = (uint32_t)window->slot_capacity;
        replay_prologue(window, counter, start_ns, sink);
        sink->write(sink, &(struct ut_event){.type = UT_EVENT_TRACK_END,
                                             .track = &counter->track,
                                             .time_ns = start_ns});
    }
}

struct object_replay {
    struct ut_window *window;
    const struct kept_track *thread;
    uint64_t time_ns;
    struct ut_sink *sink;
};

static void replay_object(const struct ut_kept_event *kept, void *context)
{
    const struct object_replay *replay = context;
    struct ut_event *instant = load_event(replay->window, kept, replay->thread);
    if (!instant)
        return;
    instant->time_ns = replay->time_ns;
    replay->sink->write(replay->sink, instant);
}

/* Like counters, they are dated just before the window, and take a spare index. */
static void replay_gpu_objects(struct ut_window *window, uint64_t start_ns, struct ut_sink *sink)
{
    for (size_t i = 0; i < window->object_owners.capacity; i++) {
        struct object_owner *owner = window->object_owners.slots[i].value;
        if (!owner)
            continue;
        owner->thread.track.index = (uint32_t)window->slot_capacity;
        ut_gpu_objects_visit(
            &owner->objects, replay_object,
            &(struct object_replay){window, &owner->thread, start_ns - (start_ns > 0), sink});
        sink->write(sink, &(struct ut_event){.type = UT_EVENT_TRACK_END,
                                             .track = &owner->thread.track,
                                             .time_ns = start_ns});
    }
}

static void replay_event(struct ut_window *window, const struct ut_kept_event *kept,
                         struct ut_sink *sink)
{
    struct track_slot *slot = &window->slots[kept->track];
    const struct ut_event *event = load_event(window, kept, slot->replayed);
    if (event)
        sink->write(sink, event);
    if (kept->type == UT_EVENT_TRACK_END)
        slot->replayed = slot->replayed->next;
}

void ut_window_replay(struct ut_window *window, struct ut_sink *sink)
{
    forget_old_events(window);
    report_drops(window, sink);
    const uint64_t start_ns = earliest_time(window);
    replay_ended_counters(window, start_ns, sink);
    for (size_t index = 0; index < window->slot_capacity; index++) {
        struct track_slot *slot = &window->slots[index];
        slot->replayed = slot->oldest;
        if (slot->oldest)
            replay_prologue(window, slot->oldest, start_ns, sink);
    }
    replay_gpu_objects(window, start_ns, sink);
    struct ut_fifo_cursor cursor = ut_fifo_begin(&window->events);
    for (const struct ut_kept_event *kept; (kept = ut_fifo_peek(&cursor));
         cursor.offset += ut_kept_event_size(kept))
        replay_event(window, kept, sink);
}

static int flush(struct ut_sink *sink)
{
    forget_old_events(UT_CONTAINER_OF(sink, struct ut_window, sink));
    return 0;
}

static int close_window(struct ut_sink *sink, uint64_t end_ns)
{
    (void)end_ns;
    struct ut_window *window = UT_CONTAINER_OF(sink, struct ut_window, sink);
    for (const struct ut_kept_event *kept; (kept = oldest_event(window));)
        ut_fifo_pop(&window->events, ut_kept_event_size(kept));
    for (size_t index = 0; index < window->slot_capacity; index++) {
        while (window->slots[index].oldest)
            free_track(take_oldest_track(&window->slots[index]));
    }
    for (size_t i = 0; i < window->ended_counters.capacity; i++)
        free_track(window->ended_counters.slots[i].value);
    ut_map_fini(&window->ended_counters);
    for (size_t i = 0; i < window->object_owners.capacity; i++)
        free_owner(window->object_owners.slots[i].value);
    ut_map_fini(&window->object_owners);
    for (size_t id = 0; id < window->name_capacity; id++)
        ut_bytes_fini(&window->names[id]);
    free(window->slots);
    free(window->names);
    free(window);
    return 0;
}

struct ut_window *ut_window_create(uint64_t length_ns)
{
    struct ut_window *window = calloc(1, sizeof(*window));
    if (window) {
        window->sink =
            (struct ut_sink){.write = write_event, .flush = flush, .close = close_window};
        window->length_ns = length_ns;
        window->hold_ns = UT_WINDOW_NO_HOLD;
    }
    return window;
}

struct ut_sink *ut_window_sink(struct ut_window *window)
{
    return &window->sink;
}
