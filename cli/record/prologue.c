#include "record/prologue.h"

#include <stdlib.h>

#include "base/bytes.h"

enum {
    MAX_EVENTS = 4096,
    /* A long scope may be given results again and again. They must leave room for scopes. */
    MAX_EVENTS_WITH_RESULTS = 256,
};

#define ANY_TIME UINT64_MAX

static bool append(struct ut_prologue *prologue, const struct ut_kept_event *event,
                   uint64_t time_ns)
{
    const bool has_room =
        prologue->count < MAX_EVENTS &&
        UT_ARRAY_RESERVE(prologue->events, prologue->capacity, prologue->count + 1);
    struct ut_kept_event *copy = has_room ? malloc(ut_kept_event_size(event)) : NULL;
    if (!copy)
        return false;
    memcpy(copy, event, ut_kept_event_size(event));
    copy->time_ns = time_ns;
    prologue->events[prologue->count++] = copy;
    return true;
}

static void remove_at(struct ut_prologue *prologue, size_t index)
{
    free(prologue->events[index]);
    for (prologue->count--; index < prologue->count; index++)
        prologue->events[index] = prologue->events[index + 1];
}

static void remove_results_from(struct ut_prologue *prologue, size_t index)
{
    while (index < prologue->count && prologue->events[index]->type != UT_EVENT_BEGIN) {
        if (prologue->events[index]->type == UT_EVENT_ARGS)
            remove_at(prologue, index);
        else
            index++;
    }
}

/* A BEGIN takes its results along. */
static void remove_last(struct ut_prologue *prologue, enum ut_event_type type, uint64_t time_ns)
{
    for (size_t i = prologue->count; i-- > 0;) {
        const struct ut_kept_event *event = prologue->events[i];
        if (event->type == type && (time_ns == ANY_TIME || event->time_ns == time_ns)) {
            remove_at(prologue, i);
            if (type == UT_EVENT_BEGIN)
                remove_results_from(prologue, i);
            return;
        }
    }
}

/* A named track's begins and ends come in any order, so an end may have to wait too. */
static bool add_edge(struct ut_prologue *prologue, const struct ut_kept_event *event,
                     uint64_t time_ns)
{
    const bool is_end = event->type == UT_EVENT_END;
    struct ut_edge partner;
    if (!ut_named_track_pair(&prologue->edges,
                             (struct ut_edge){.time_ns = time_ns, .is_end = is_end}, &partner))
        return append(prologue, event, time_ns) || is_end;
    remove_last(prologue, is_end ? UT_EVENT_BEGIN : UT_EVENT_END, partner.time_ns);
    return true;
}

static bool begin_scope(struct ut_prologue *prologue, const struct ut_kept_event *event,
                        uint64_t time_ns)
{
    const bool is_kept = !prologue->unkept_scopes && append(prologue, event, time_ns);
    prologue->unkept_scopes += !is_kept;
    return is_kept;
}

static bool end_scope(struct ut_prologue *prologue)
{
    if (prologue->unkept_scopes)
        prologue->unkept_scopes--;
    else
        remove_last(prologue, UT_EVENT_BEGIN, ANY_TIME);
    return true;
}

bool ut_prologue_add(struct ut_prologue *prologue, enum ut_track_kind kind,
                     const struct ut_kept_event *event, uint64_t time_ns)
{
    switch ((enum ut_event_type)event->type) {
    case UT_EVENT_BEGIN:
        return kind == UT_TRACK_NAMED ? add_edge(prologue, event, time_ns)
                                      : begin_scope(prologue, event, time_ns);
    case UT_EVENT_END:
        return kind == UT_TRACK_NAMED ? add_edge(prologue, event, time_ns) : end_scope(prologue);
    case UT_EVENT_ARGS:
        return !prologue->count || prologue->unkept_scopes ||
               (prologue->count < MAX_EVENTS_WITH_RESULTS && append(prologue, event, time_ns));
    case UT_EVENT_RANGE: /* the queue works again */
        remove_last(prologue, UT_EVENT_HANG, ANY_TIME);
        return true;
    case UT_EVENT_COUNTER:
    case UT_EVENT_FRAME:
    case UT_EVENT_HANG:
    case UT_EVENT_LOSS:
        remove_last(prologue, event->type, ANY_TIME);
        return append(prologue, event, time_ns);
    default:
        return true;
    }
}

void ut_prologue_fini(struct ut_prologue *prologue)
{
    while (prologue->count)
        free(prologue->events[--prologue->count]);
    free(prologue->events);
    ut_named_track_fini(&prologue->edges);
}
