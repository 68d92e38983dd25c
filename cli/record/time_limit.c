#include "record/time_limit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/memory.h"
#include "base/log.h"

struct ut_limited_track {
    size_t open;            /* scopes that were passed on, and have not ended */
    size_t open_for_long;   /* the outermost of those, which began well before the end */
    uint64_t submission_id; /* of the last range that was passed on */
    bool is_over;           /* no more scopes are passed on */
    bool is_known;          /* the next sink has had an event of it */
};

static bool covers(const struct ut_time_limit *limit, uint64_t time_ns)
{
    return time_ns >= limit->from_ns &&
           (time_ns < limit->until_ns || limit->until_ns == UINT64_MAX);
}

static void note_frame(struct ut_time_limit *limit, const struct ut_event *event)
{
    if (limit->until_ns == UINT64_MAX)
        return;
    uint32_t *last = ut_map_get(&limit->last_frames, event->track->process_uuid);
    if (!last) {
        last = UT_NEW(uint32_t);
        if (!ut_map_put(&limit->last_frames, event->track->process_uuid, last))
            ut_out_of_memory();
    }
    *last = event->frame;
}

/* The GPU runs behind the CPU. Work that starts after the end is kept where a frame or a submit
 * would otherwise have only part of its work. */
static bool completes_work(const struct ut_time_limit *limit, const struct ut_limited_track *track,
                           const struct ut_event *event)
{
    const uint32_t *last_frame = ut_map_get(&limit->last_frames, event->track->process_uuid);
    return (last_frame && event->frame <= *last_frame) ||
           (event->submission_id && event->submission_id == track->submission_id);
}

static bool passes_range(struct ut_time_limit *limit, struct ut_limited_track *track,
                         const struct ut_event *event)
{
    if (event->time_ns < limit->from_ns ||
        (event->time_ns >= limit->until_ns && !completes_work(limit, track, event)))
        return false;
    track->submission_id = event->submission_id;
    return true;
}

/* A named track's times are whatever the program gave, so its events go by their arrival. */
static uint64_t time_of(const struct ut_event *event)
{
    return event->track->kind == UT_TRACK_NAMED ? ut_boot_ns() : event->time_ns;
}

/* A short scope that began in time is kept whole, with all that is inside it. A long one is left
 * unfinished, since cutting it would give it a duration that it did not have. */
static bool is_over(const struct ut_time_limit *limit, struct ut_limited_track *track,
                    uint64_t time_ns)
{
    track->is_over |= time_ns >= limit->until_ns && track->open == track->open_for_long;
    return track->is_over;
}

static bool passes_begin(const struct ut_time_limit *limit, struct ut_limited_track *track,
                         uint64_t time_ns)
{
    if (time_ns < limit->from_ns || is_over(limit, track, time_ns))
        return false;
    track->open++;
    if (time_ns + UT_TIME_LIMIT_GRACE_NS < limit->until_ns)
        track->open_for_long = track->open;
    return true;
}

static bool passes_end(const struct ut_time_limit *limit, struct ut_limited_track *track,
                       uint64_t time_ns)
{
    if (is_over(limit, track, time_ns))
        return false;
    /* After a delay, this is the end of a scope that began too early. */
    if (!track->open)
        return !limit->from_ns;
    track->open--;
    track->open_for_long = UT_MIN(track->open_for_long, track->open);
    return true;
}

static bool passes(struct ut_time_limit *limit, struct ut_limited_track *track,
                   const struct ut_event *event)
{
    switch (event->type) {
    case UT_EVENT_BEGIN:
        return passes_begin(limit, track, time_of(event));
    case UT_EVENT_END:
        return passes_end(limit, track, time_of(event));
    case UT_EVENT_ARGS:
        return track->open && !track->is_over;
    case UT_EVENT_RANGE:
        return passes_range(limit, track, event);
    case UT_EVENT_TRACK_RENAMED:
    case UT_EVENT_TRACK_END:
        return track->is_known;
    case UT_EVENT_LOSS:
        /* A process that could not join is missing later too. */
        return ut_boot_ns() >= limit->from_ns || ut_is_missing_process(event);
    case UT_EVENT_HANG:
        return ut_boot_ns() >= limit->from_ns;
    case UT_EVENT_FRAME:
        if (event->track->kind == UT_TRACK_THREAD && covers(limit, event->time_ns))
            note_frame(limit, event);
        return covers(limit, event->time_ns);
    default:
        return covers(limit, time_of(event));
    }
}

static void write_limited(struct ut_sink *sink, const struct ut_event *event)
{
    struct ut_time_limit *limit = UT_CONTAINER_OF(sink, struct ut_time_limit, sink);
    if (!limit->next)
        return;
    if (!UT_ARRAY_RESERVE(limit->tracks, limit->track_capacity, (size_t)event->track->index + 1))
        ut_out_of_memory();
    struct ut_limited_track *track = &limit->tracks[event->track->index];
    if (passes(limit, track, event)) {
        track->is_known = limit->has_events = true;
        limit->next->write(limit->next, event);
    }
    if (event->type == UT_EVENT_TRACK_END)
        *track = (struct ut_limited_track){0};
}

static void note_backlog(struct ut_sink *sink)
{
    struct ut_sink *next = UT_CONTAINER_OF(sink, struct ut_time_limit, sink)->next;
    if (next && next->note_backlog)
        next->note_backlog(next);
}

void ut_time_limit_init(struct ut_time_limit *limit, struct ut_sink *next, uint64_t delay_ns,
                        uint64_t duration_ns)
{
    const uint64_t from_ns = ut_boot_ns() + delay_ns;
    *limit = (struct ut_time_limit){
        .sink = {.write = write_limited, .note_backlog = note_backlog},
        .next = next,
        .from_ns = delay_ns ? from_ns : 0,
        .until_ns = duration_ns ? from_ns + duration_ns : UINT64_MAX,
    };
}

static uint64_t closing_time_ns(const struct ut_time_limit *limit)
{
    return limit->until_ns == UINT64_MAX ? UINT64_MAX : limit->until_ns + UT_TIME_LIMIT_GRACE_NS;
}

bool ut_time_limit_has_passed(const struct ut_time_limit *limit)
{
    return ut_boot_ns() >= closing_time_ns(limit);
}

bool ut_time_limit_export(const struct ut_time_limit *limit)
{
    char value[48];
    snprintf(value, sizeof(value), "%" PRIu64 ":%" PRIu64, limit->from_ns, closing_time_ns(limit));
    if (setenv("UTRACE_RECORDER_PERIOD", value, 1) == 0)
        return true;
    ut_log("cannot set up the program's environment: out of memory");
    return false;
}

void ut_time_limit_fini(struct ut_time_limit *limit)
{
    for (size_t i = 0; i < limit->last_frames.capacity; i++)
        free(limit->last_frames.slots[i].value);
    ut_map_fini(&limit->last_frames);
    free(limit->tracks);
}
