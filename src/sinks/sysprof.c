/* Pairs begins with ends, and words events as sysprof's marks and counters. */
#include "sinks/sysprof.h"

#if UT_HAVE_SYSPROF

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "model/named_track.h"
#include "sinks/sysprof_feeder.h"

/* What sysprof's frames hold, without the terminator. */
enum {
    MAX_GROUP = 23,
    MAX_MARK_NAME = 39,
    MAX_COUNTER_NAME = 31,
    MAX_MESSAGE = 8191,
};

#define MAX_OPEN_SCOPES 4096

struct open_scope {
    uint64_t time_ns;
    struct ut_bytes texts; /* stays with its place in the array, to be used again */
};

struct track {
    struct open_scope *scopes;
    size_t count, capacity;
    size_t untracked; /* open scopes that there was no room for */
    struct ut_named_track edges;
};

struct sysprof_sink {
    struct ut_sink sink;
    struct ut_sysprof_feeder *feeder;
    struct track *tracks;
    size_t track_capacity;
    struct ut_bytes texts;
    int64_t monotonic_to_boot_ns;
    uint64_t dropped, dropped_ns;
};

static struct sysprof_sink *sysprof_of(struct ut_sink *sink)
{
    return UT_CONTAINER_OF(sink, struct sysprof_sink, sink);
}

/* Ends the string that begins at `start`: after at most `limit` bytes, and between characters. */
static void terminate(struct ut_bytes *texts, size_t start, size_t limit)
{
    if (texts->failed)
        return;
    size_t size = strnlen(texts->data + start, texts->size - start);
    if (size > limit) {
        for (size = limit; (texts->data[start + size] & 0xc0) == 0x80;)
            size--;
    }
    texts->size = start + size;
    ut_bytes_append(texts, "", 1);
}

/* Returns whether the text is whole. */
static bool add_string(struct ut_bytes *texts, struct ut_text text, size_t limit)
{
    size_t start = texts->size;
    ut_bytes_room(texts, 1);
    ut_utf8_repair(texts, text);
    bool is_whole = texts->size - start <= limit;
    terminate(texts, start, limit);
    return is_whole;
}

static void add_part(struct ut_bytes *texts, size_t message, struct ut_text part)
{
    if (texts->size > message)
        ut_bytes_append(texts, ", ", 2);
    ut_utf8_repair(texts, part);
}

static void word_mark(struct ut_bytes *texts, const struct ut_event *event)
{
    const struct ut_track *track = event->track;
    bool is_thread = track->kind == UT_TRACK_THREAD;
    bool has_group = is_thread && event->type != UT_EVENT_HANG && event->group;
    ut_bytes_clear(texts);
    add_string(texts, has_group ? ut_text_of(event->group) : UT_TEXT("utrace"), MAX_GROUP);
    bool is_whole = add_string(texts, event->name.text, MAX_MARK_NAME);

    size_t message = texts->size;
    if (!is_whole)
        add_part(texts, message, event->name.text);
    if (!is_thread)
        add_part(texts, message, track->name);
    for (uint32_t i = 0; i < event->arg_count; i++) {
        add_part(texts, message, event->args[i].name);
        ut_bytes_append(texts, "=", 1);
        ut_utf8_repair(texts, event->args[i].value);
    }
    terminate(texts, message, MAX_MESSAGE);
}

static void drop(struct sysprof_sink *sysprof, uint64_t count, uint64_t time_ns)
{
    sysprof->dropped += count;
    sysprof->dropped_ns = time_ns;
}

static bool try_push(struct sysprof_sink *sysprof, struct ut_sysprof_item item, uint64_t time_ns,
                     const struct ut_bytes *texts)
{
    item.time_ns = (int64_t)time_ns - sysprof->monotonic_to_boot_ns;
    return !texts->failed && ut_sysprof_feeder_push(sysprof->feeder, &item, ut_bytes_text(texts));
}

static void push(struct sysprof_sink *sysprof, struct ut_sysprof_item item, uint64_t time_ns,
                 const struct ut_bytes *texts)
{
    if (try_push(sysprof, item, time_ns, texts))
        return;
    UT_LOG_ONCE("sysprof cannot take events this fast; some are being dropped");
    drop(sysprof, 1, time_ns);
}

static struct ut_sysprof_item mark_of(uint64_t duration_ns)
{
    return (struct ut_sysprof_item){.kind = UT_SYSPROF_MARK, .duration_ns = (int64_t)duration_ns};
}

static void write_mark(struct sysprof_sink *sysprof, const struct ut_event *event)
{
    word_mark(&sysprof->texts, event);
    push(sysprof, mark_of(event->type == UT_EVENT_RANGE ? event->duration_ns : 0), event->time_ns,
         &sysprof->texts);
}

static void write_frame(struct sysprof_sink *sysprof, const struct ut_event *event)
{
    write_mark(sysprof, &(struct ut_event){.type = UT_EVENT_INSTANT,
                                           .track = event->track,
                                           .time_ns = event->time_ns,
                                           .name.text = UT_TEXT("frame")});
}

static void write_counter(struct sysprof_sink *sysprof, const struct ut_event *event)
{
    ut_bytes_clear(&sysprof->texts);
    add_string(&sysprof->texts, UT_TEXT("utrace"), MAX_GROUP);
    add_string(&sysprof->texts, event->track->name, MAX_COUNTER_NAME);
    add_string(&sysprof->texts, event->track->name, UINT8_MAX);
    struct ut_sysprof_item item = {.kind = UT_SYSPROF_COUNTER, .value = event->value};
    push(sysprof, item, event->time_ns, &sysprof->texts);
}

/* Ends the innermost open scope that began at `begin_ns`. */
static void end_scope(struct sysprof_sink *sysprof, struct track *track, uint64_t begin_ns,
                      uint64_t end_ns)
{
    size_t index = track->count;
    while (index && track->scopes[index - 1].time_ns != begin_ns)
        index--;
    if (!index--)
        return;
    struct open_scope scope = track->scopes[index];
    push(sysprof, mark_of(UT_MAX(end_ns, scope.time_ns) - scope.time_ns), scope.time_ns,
         &scope.texts);
    track->count--;
    memmove(&track->scopes[index], &track->scopes[index + 1],
            (track->count - index) * sizeof(scope));
    track->scopes[track->count] = scope;
}

static void end_innermost(struct sysprof_sink *sysprof, struct track *track, uint64_t end_ns)
{
    end_scope(sysprof, track, track->scopes[track->count - 1].time_ns, end_ns);
}

static bool begin_scope(struct sysprof_sink *sysprof, struct track *track,
                        const struct ut_event *event)
{
    if (track->untracked || track->count == MAX_OPEN_SCOPES ||
        !UT_ARRAY_RESERVE(track->scopes, track->capacity, track->count + 1)) {
        drop(sysprof, 1, event->time_ns);
        return false;
    }
    struct open_scope *scope = &track->scopes[track->count++];
    scope->time_ns = event->time_ns;
    word_mark(&scope->texts, event);
    return true;
}

static void write_thread_edge(struct sysprof_sink *sysprof, struct track *track,
                              const struct ut_event *event)
{
    if (event->type == UT_EVENT_BEGIN)
        track->untracked += !begin_scope(sysprof, track, event);
    else if (track->untracked)
        track->untracked--;
    else if (track->count)
        end_innermost(sysprof, track, event->time_ns);
}

static void write_named_edge(struct sysprof_sink *sysprof, struct track *track,
                             const struct ut_event *event)
{
    struct ut_edge edge = {.time_ns = event->time_ns, .is_end = event->type == UT_EVENT_END};
    edge.is_dropped = !edge.is_end && !begin_scope(sysprof, track, event);
    struct ut_edge partner;
    if (ut_named_track_pair(&track->edges, edge, &partner) && !edge.is_dropped &&
        !partner.is_dropped)
        end_scope(sysprof, track, UT_MIN(edge.time_ns, partner.time_ns),
                  UT_MAX(edge.time_ns, partner.time_ns));
}

static void write_edge(struct sysprof_sink *sysprof, const struct ut_event *event)
{
    size_t index = event->track->index;
    if (!UT_ARRAY_RESERVE(sysprof->tracks, sysprof->track_capacity, index + 1))
        drop(sysprof, event->type == UT_EVENT_BEGIN, event->time_ns);
    else if (event->track->kind == UT_TRACK_NAMED)
        write_named_edge(sysprof, &sysprof->tracks[index], event);
    else
        write_thread_edge(sysprof, &sysprof->tracks[index], event);
}

static void release_track(struct track *track)
{
    for (size_t i = 0; i < track->capacity; i++)
        ut_bytes_fini(&track->scopes[i].texts);
    free(track->scopes);
    ut_named_track_fini(&track->edges);
    *track = (struct track){0};
}

static void sysprof_write(struct ut_sink *sink, const struct ut_event *event)
{
    struct sysprof_sink *sysprof = sysprof_of(sink);
    switch (event->type) {
    case UT_EVENT_BEGIN:
    case UT_EVENT_END:
        write_edge(sysprof, event);
        break;
    case UT_EVENT_INSTANT:
    case UT_EVENT_RANGE:
    case UT_EVENT_HANG:
        write_mark(sysprof, event);
        break;
    case UT_EVENT_FRAME:
        write_frame(sysprof, event);
        break;
    case UT_EVENT_COUNTER:
        write_counter(sysprof, event);
        break;
    case UT_EVENT_LOSS:
        drop(sysprof, event->count, event->time_ns);
        break;
    case UT_EVENT_TRACK_END:
        if (event->track->index < sysprof->track_capacity)
            release_track(&sysprof->tracks[event->track->index]);
        break;
    case UT_EVENT_UNMATCHED:
    case UT_EVENT_TRACK_RENAMED:
        break;
    }
}

static int sysprof_flush(struct ut_sink *sink)
{
    struct sysprof_sink *sysprof = sysprof_of(sink);
    if (sysprof->dropped) {
        ut_bytes_clear(&sysprof->texts);
        ut_bytes_printf(&sysprof->texts, "utrace%c%" PRIu64 " events dropped%c%c", 0,
                        sysprof->dropped, 0, 0);
        struct ut_sysprof_item item = mark_of(0);
        item.is_urgent = true;
        if (try_push(sysprof, item, sysprof->dropped_ns, &sysprof->texts))
            sysprof->dropped = 0;
    }
    /* The clocks part only while the machine sleeps. Following their jitter would misnest marks. */
    int64_t offset_ns = ut_clock_offset_to_boot(CLOCK_MONOTONIC);
    if (offset_ns - sysprof->monotonic_to_boot_ns > UT_NS_PER_MS)
        sysprof->monotonic_to_boot_ns = offset_ns;
    return 0;
}

static int sysprof_close(struct ut_sink *sink, uint64_t end_ns)
{
    struct sysprof_sink *sysprof = sysprof_of(sink);
    for (size_t i = 0; i < sysprof->track_capacity; i++) {
        while (end_ns != UT_LEAVE_OPEN && sysprof->tracks[i].count)
            end_innermost(sysprof, &sysprof->tracks[i], end_ns);
        release_track(&sysprof->tracks[i]);
    }
    sysprof_flush(sink);
    int error = ut_sysprof_feeder_destroy(sysprof->feeder);
    if (error)
        ut_log("sysprof did not answer, and got no events");
    ut_bytes_fini(&sysprof->texts);
    free(sysprof->tracks);
    free(sysprof);
    return error;
}

/* A launcher may pass on the variable but close the descriptor. */
static bool is_under_sysprof(void)
{
    const char *number = secure_getenv("SYSPROF_CONTROL_FD");
    long fd = number ? strtol(number, NULL, 10) : 0;
    struct stat status;
    return fd > 0 && fd <= INT_MAX && fstat((int)fd, &status) == 0 && S_ISSOCK(status.st_mode);
}

struct ut_sink *ut_sysprof_sink_create(void)
{
    UT_KEEP_ERRNO;
    if (!is_under_sysprof())
        return NULL;
    struct sysprof_sink *sysprof = calloc(1, sizeof(*sysprof));
    if (sysprof)
        sysprof->feeder = ut_sysprof_feeder_create();
    if (!sysprof || !sysprof->feeder) {
        ut_log("out of resources; sysprof gets no events");
        free(sysprof);
        return NULL;
    }
    sysprof->sink = (struct ut_sink){sysprof_write, sysprof_flush, sysprof_close};
    sysprof->monotonic_to_boot_ns = ut_clock_offset_to_boot(CLOCK_MONOTONIC);
    return &sysprof->sink;
}

#else

struct ut_sink *ut_sysprof_sink_create(void)
{
    return NULL;
}

#endif
