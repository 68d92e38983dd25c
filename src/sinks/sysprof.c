/* Pairs begins with ends, and hands marks and counters to the feeder. */
#include "sinks/sysprof.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "model/named_track.h"
#include "sinks/sysprof_feeder.h"
#include "sinks/sysprof_socket.h"
#include "sinks/sysprof_texts.h"

#define MAX_OPEN_SCOPES 4096

struct open_scope {
    uint64_t time_ns;
    struct ut_bytes texts; /* its memory is reused by the next scope at this index */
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

/* How ut_sysprof_mark() reaches the sink. The pid keeps a forked child away from its parent's. */
static struct {
    atomic_int pid;
    pthread_mutex_t lock;
    struct ut_sysprof_feeder *feeder;
    struct ut_bytes texts;
    uint64_t dropped;
} direct;

static struct sysprof_sink *sysprof_of(struct ut_sink *sink)
{
    return UT_CONTAINER_OF(sink, struct sysprof_sink, sink);
}

static void drop(struct sysprof_sink *sysprof, uint64_t count, uint64_t time_ns)
{
    sysprof->dropped += count;
    sysprof->dropped_ns = time_ns;
}

static void drop_for_room(struct sysprof_sink *sysprof, uint64_t count, uint64_t time_ns)
{
    UT_LOG_ONCE("sysprof cannot take events this fast; some are being dropped");
    drop(sysprof, count, time_ns);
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
    if (!try_push(sysprof, item, time_ns, texts))
        drop_for_room(sysprof, 1, time_ns);
}

static struct ut_sysprof_item mark_of(uint64_t duration_ns)
{
    return (struct ut_sysprof_item){.kind = UT_SYSPROF_MARK, .duration_ns = (int64_t)duration_ns};
}

static void write_mark(struct sysprof_sink *sysprof, const struct ut_event *event)
{
    ut_sysprof_mark_texts(&sysprof->texts, event);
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
    ut_sysprof_counter_texts(&sysprof->texts, event->track->name);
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
    ut_sysprof_mark_texts(&scope->texts, event);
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
    case UT_EVENT_ARGS:
    case UT_EVENT_UNMATCHED:
    case UT_EVENT_TRACK_RENAMED:
        break;
    }
}

static int sysprof_flush(struct ut_sink *sink)
{
    struct sysprof_sink *sysprof = sysprof_of(sink);
    pthread_mutex_lock(&direct.lock);
    if (direct.dropped)
        drop_for_room(sysprof, direct.dropped, ut_boot_ns());
    direct.dropped = 0;
    pthread_mutex_unlock(&direct.lock);

    if (sysprof->dropped) {
        ut_bytes_clear(&sysprof->texts);
        ut_bytes_printf(&sysprof->texts, "utrace%c%" PRIu64 " events dropped%c%c", 0,
                        sysprof->dropped, 0, 0);
        struct ut_sysprof_item item = mark_of(0);
        item.is_urgent = true;
        if (try_push(sysprof, item, sysprof->dropped_ns, &sysprof->texts))
            sysprof->dropped = 0;
    }
    /* The two clocks diverge only while the machine is suspended. Following the jitter of each
     * measurement would break the nesting of marks. */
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
    pthread_mutex_lock(&direct.lock);
    direct.pid = 0;
    direct.feeder = NULL;
    ut_bytes_fini(&direct.texts);
    pthread_mutex_unlock(&direct.lock);

    sysprof_flush(sink);
    int error = ut_sysprof_feeder_destroy(sysprof->feeder);
    if (error)
        ut_log("sysprof did not answer, and got no events");
    ut_bytes_fini(&sysprof->texts);
    free(sysprof->tracks);
    free(sysprof);
    return error;
}

struct ut_sink *ut_sysprof_sink_create(void)
{
    UT_KEEP_ERRNO;
    if (!ut_is_under_sysprof())
        return NULL;
    struct sysprof_sink *sysprof = calloc(1, sizeof(*sysprof));
    if (sysprof)
        sysprof->feeder = ut_sysprof_feeder_create();
    if (!sysprof || !sysprof->feeder) {
        ut_log("out of resources; sysprof gets no events");
        free(sysprof);
        return NULL;
    }
    sysprof->sink =
        (struct ut_sink){.write = sysprof_write, .flush = sysprof_flush, .close = sysprof_close};
    sysprof->monotonic_to_boot_ns = ut_clock_offset_to_boot(CLOCK_MONOTONIC);

    pthread_mutex_init(&direct.lock, NULL);
    direct.feeder = sysprof->feeder;
    direct.texts = (struct ut_bytes){0};
    direct.dropped = 0;
    direct.pid = getpid();
    return &sysprof->sink;
}

bool ut_sysprof_is_watching(void)
{
    int pid = direct.pid;
    return pid && pid == getpid();
}

void ut_sysprof_mark(uint64_t start_ns, uint64_t duration_ns, const char *group,
                     struct ut_text name)
{
    static const struct ut_track thread = {.kind = UT_TRACK_THREAD};
    if (!ut_sysprof_is_watching())
        return;
    struct ut_sysprof_item item = mark_of(duration_ns);
    item.time_ns = (int64_t)start_ns;
    pthread_mutex_lock(&direct.lock);
    if (direct.feeder) {
        ut_sysprof_mark_texts(
            &direct.texts, &(struct ut_event){.track = &thread, .name.text = name, .group = group});
        direct.dropped +=
            direct.texts.failed ||
            !ut_sysprof_feeder_push(direct.feeder, &item, ut_bytes_text(&direct.texts));
    }
    pthread_mutex_unlock(&direct.lock);
}
