#include "record/window.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "capture/event_record.h"
#include "record/fifo.h"

enum {
    MAX_OPEN_SCOPES = 4096
};

/* An event in the queue. Its bytes from capture/event_record.h follow, unless these fields say it
 * all. */
struct kept_event {
    uint64_t time_ns;
    uint32_t track; /* the stream's index, which goes to another track after a TRACK_END */
    uint32_t type : 4, is_plain : 1;
    uint32_t detail : 27; /* the name's id if plain, or else the size of what follows */
};

/* An index is reused after its track ends, so the window keeps a list of tracks for each index.
 * Each has a TRACK_END in the queue, except the newest. */
struct kept_track {
    struct kept_track *next;
    struct ut_track track;
    struct ut_bytes names;
    struct kept_event **open; /* scopes that began before the window */
    size_t open_count, open_capacity;
    size_t open_unkept; /* those inside them that there was no room for */

    /* After memory has run out, these keep each END with its own BEGIN. */
    size_t dropped_depth; /* scopes that are open, but whose BEGIN was dropped */
    size_t ends_to_keep;  /* ENDs that wait for room, the last of them at `end_ns` */
    uint64_t end_ns;
};

struct track_slot {
    struct kept_track *oldest, *newest;
    struct kept_track *replayed;
    bool is_live; /* the newest has not ended */
};

struct ut_window {
    struct ut_sink sink;
    struct ut_fifo events;
    uint64_t length_ns, newest_ns;
    uint64_t dropped, last_drop_ns; /* for lack of memory */
    struct track_slot *slots;
    size_t slot_capacity;
    struct ut_bytes *names; /* by id */
    size_t name_capacity;
    struct ut_loaded_event loaded;
};

static size_t size_of(const struct kept_event *kept)
{
    return sizeof(*kept) + (kept->is_plain ? 0 : kept->detail);
}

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
    if (slot->is_live)
        return slot->newest;
    struct kept_track *kept = calloc(1, sizeof(*kept));
    if (!kept)
        return NULL;
    copy_track(kept, track);
    *(slot->oldest ? &slot->newest->next : &slot->oldest) = kept;
    slot->is_live = true;
    return slot->newest = kept;
}

static void forget_oldest_track(struct track_slot *slot)
{
    struct kept_track *track = slot->oldest;
    slot->oldest = track->next;
    while (track->open_count)
        free(track->open[--track->open_count]);
    free(track->open);
    ut_bytes_fini(&track->names);
    free(track);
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

static void keep_open_scope(struct kept_track *track, const struct kept_event *begin)
{
    bool has_room = !track->open_unkept && track->open_count < MAX_OPEN_SCOPES &&
                    UT_ARRAY_RESERVE(track->open, track->open_capacity, track->open_count + 1);
    struct kept_event *copy = has_room ? malloc(size_of(begin)) : NULL;
    if (copy)
        track->open[track->open_count++] = memcpy(copy, begin, size_of(begin));
    else
        track->open_unkept++;
}

static void forget_event(struct ut_window *window, const struct kept_event *kept)
{
    struct track_slot *slot = &window->slots[kept->track];
    struct kept_track *track = slot->oldest;
    if (kept->type == UT_EVENT_BEGIN)
        keep_open_scope(track, kept);
    else if (kept->type == UT_EVENT_END && track->open_unkept)
        track->open_unkept--;
    else if (kept->type == UT_EVENT_END && track->open_count)
        free(track->open[--track->open_count]);
    else if (kept->type == UT_EVENT_TRACK_END)
        forget_oldest_track(slot);
    ut_fifo_pop(&window->events, size_of(kept));
}

static const struct kept_event *oldest_event(const struct ut_window *window)
{
    struct ut_fifo_cursor cursor = ut_fifo_begin(&window->events);
    return ut_fifo_peek(&cursor);
}

static void forget_old_events(struct ut_window *window)
{
    uint64_t start_ns = window->newest_ns - UT_MIN(window->newest_ns, window->length_ns);
    if (window->last_drop_ns < start_ns)
        window->dropped = 0;
    for (const struct kept_event *kept; (kept = oldest_event(window)); forget_event(window, kept)) {
        if (kept->time_ns < start_ns)
            continue;
        if (window->events.memory <= (size_t)UT_WINDOW_MAX_MB << 20)
            break;
        UT_LOG_ONCE("the last seconds do not fit in %d MB, so snapshots will be shorter",
                    UT_WINDOW_MAX_MB);
    }
}

/* The time that decides when an event leaves the window. A thread's events use their own. Others
 * use the time of their arrival, because a named track's times are whatever the program gave. A
 * hang does not advance the window, since it is noticed long after its cause. */
static uint64_t leaving_time(struct ut_window *window, const struct ut_event *event)
{
    if (event->track->kind == UT_TRACK_THREAD && event->type != UT_EVENT_TRACK_END) {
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
    struct kept_event *kept = ut_fifo_push(&window->events, sizeof(*kept) + size);
    if (!kept)
        return false;

    uint32_t name_id = event->type == UT_EVENT_BEGIN ? event->name.id : 0;
    *kept = (struct kept_event){leaving_time(window, event), event->track->index, event->type,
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
    window->last_drop_ns = ut_boot_ns();
    if (event->type == UT_EVENT_LOSS)
        window->dropped += event->count;
    else if (event->type != UT_EVENT_END && event->type != UT_EVENT_TRACK_END)
        window->dropped++;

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

static void replay_event(struct ut_window *window, const struct kept_event *kept,
                         struct ut_sink *sink)
{
    struct track_slot *slot = &window->slots[kept->track];
    struct ut_event *event = &window->loaded.event;
    if (kept->is_plain) {
        *event = (struct ut_event){.type = kept->type, .time_ns = kept->time_ns};
        if (kept->detail)
            event->name =
                (struct ut_name){ut_bytes_text(&window->names[kept->detail]), kept->detail};
    } else if (!ut_event_record_load((struct ut_text){(const char *)(kept + 1), kept->detail}, NULL,
                                     &window->loaded)) {
        return;
    }
    event->track = &slot->replayed->track;
    sink->write(sink, event);
    if (kept->type == UT_EVENT_TRACK_END)
        slot->replayed = slot->replayed->next;
}

void ut_window_replay(struct ut_window *window, struct ut_sink *sink)
{
    forget_old_events(window);
    report_drops(window, sink);
    for (size_t index = 0; index < window->slot_capacity; index++) {
        const struct kept_track *track = window->slots[index].replayed =
            window->slots[index].oldest;
        for (size_t i = 0; track && i < track->open_count; i++)
            replay_event(window, track->open[i], sink);
    }
    struct ut_fifo_cursor cursor = ut_fifo_begin(&window->events);
    for (const struct kept_event *kept; (kept = ut_fifo_peek(&cursor));
         cursor.offset += size_of(kept))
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
    for (const struct kept_event *kept; (kept = oldest_event(window));)
        ut_fifo_pop(&window->events, size_of(kept));
    for (size_t index = 0; index < window->slot_capacity; index++) {
        while (window->slots[index].oldest)
            forget_oldest_track(&window->slots[index]);
    }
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
    }
    return window;
}

struct ut_sink *ut_window_sink(struct ut_window *window)
{
    return &window->sink;
}
