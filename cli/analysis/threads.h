/* Turns the begins and ends of CPU tracks into spans.
 *
 * Two copies of the library in a process write one thread as two tracks, which come in any order.
 * So each track's events wait in a log for one round, and are then merged by time. */
#pragma once

#include "analysis/memory.h"
#include "model/event.h"
#include "model/span.h"

#define UT_NO_TRACK UINT32_MAX

/* Labels that stand for the end of a scope, and for its being left unfinished. */
#define UT_STEP_END UINT32_MAX
#define UT_STEP_ABANDON (UINT32_MAX - 1)

struct ut_step {
    uint64_t time_ns;
    uint32_t label;
    uint32_t tag; /* of a begin: the span's tag. Of an end: the detail that `finished` gets. */
};

struct ut_scope_log {
    UT_VECTOR(struct ut_step) steps;
    size_t next, ready; /* steps before `ready` have waited for a round */
    uint64_t played;    /* how many steps came before `steps` */
    bool ended;
};

/* Set `tree` and `finished`; zero the rest. */
struct ut_threads {
    struct ut_range_tree *tree;
    void (*finished)(struct ut_threads *threads, struct ut_span *span, uint32_t detail);
    UT_VECTOR(struct ut_thread *) live;
    struct ut_map by_uuid;
};

/* A log for this track. The caller ends all its scopes, sets it `ended`, and then forgets it.
 * `*track_index` points to the `track` of the thread's spans, which is UT_NO_TRACK for a new
 * thread, for the caller to set. */
struct ut_scope_log *ut_threads_join(struct ut_threads *threads, const struct ut_track *track,
                                     uint32_t **track_index);

static inline void ut_scope_log_add(struct ut_scope_log *log, uint32_t label, uint32_t tag,
                                    uint64_t time_ns)
{
    *UT_PUSH(log->steps) = (struct ut_step){time_ns, label, tag};
}

/* The place that the next step will have among all the log's steps. */
static inline uint64_t ut_scope_log_position(const struct ut_scope_log *log)
{
    return log->played + log->steps.count;
}

/* The step at that place, or NULL where it has been played already. */
static inline struct ut_step *ut_scope_log_find(struct ut_scope_log *log, uint64_t position)
{
    return position >= log->played + log->next ? &log->steps.items[position - log->played] : NULL;
}

/* Ends a round: passes on the spans of the round before it. Frees the threads that are done. */
void ut_threads_advance(struct ut_threads *threads);

void ut_threads_fini(struct ut_threads *threads);
