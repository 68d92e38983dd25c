/* Turns the begins and ends of CPU tracks into spans.
 *
 * Two copies of the library (a program's and the layer's) write one thread as two tracks, which
 * come in any order. So events wait for one round, and are then merged by time. */
#pragma once

#include "analysis/memory.h"
#include "model/nesting.h"

/* Labels that stand for the end of a scope, and for its being left unfinished. */
#define UT_STEP_END UINT32_MAX
#define UT_STEP_ABANDON (UINT32_MAX - 1)

struct ut_step {
    uint64_t time_ns;
    uint32_t label, tag;
};

/* The events of one track. */
struct ut_writer {
    UT_VECTOR(struct ut_step) steps;
    size_t next, ripe; /* steps before `ripe` have waited for a round */
    bool ended;
};

/* Set `tree` and `finished`; zero the rest. */
struct ut_threads {
    struct ut_range_tree *tree;
    void (*finished)(struct ut_threads *threads, const struct ut_span *span);
    UT_VECTOR(struct ut_thread *) live;
    struct ut_map by_uuid;
};

/* A writer for this track, valid until it is set `ended`, by when it has closed its scopes. `*lane`
 * is what the thread's spans carry: UT_NO_LANE for a new thread, for the caller to set. */
struct ut_writer *ut_threads_join(struct ut_threads *threads, const struct ut_track *track,
                                  uint32_t **lane);

#define UT_NO_LANE UINT32_MAX

static inline void ut_writer_add(struct ut_writer *writer, uint32_t label, uint32_t tag,
                                 uint64_t time_ns)
{
    *UT_PUSH(writer->steps) = (struct ut_step){time_ns, label, tag};
}

/* Ends a round: passes on the spans of the round before it. Frees the threads that are done. */
void ut_threads_advance(struct ut_threads *threads);

void ut_threads_fini(struct ut_threads *threads);
