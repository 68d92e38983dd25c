/* Writes one context's timestamps, and reads them back.
 *
 * Only the thread that has the context can read a query. So a batch waits here until its results
 * have been read into its buffers, and only then is it flushed to the library's worker.
 *
 * llvmpipe needs more. It rasterises when it is flushed, tile by tile, so two timestamps with no
 * flush between them are almost equal. With a flush after each, the time that the program spends
 * between its draws would count as the GPU's. So there only an end is a query, and is flushed. The
 * start is the time of that flush, less the time that the thread spent working in the driver.
 *
 * Unless it says otherwise, a function needs the context to be current on the calling thread. */
#pragma once

#include <pthread.h>

#include <utrace/gpu.h>

#include "base/clock.h"
#include "base/macros.h"
#include "clock.h"
#include "statistic_queries.h"

struct ut_gl_stamp;
struct ut_gl_batch;

/* The timestamps of one batch. */
struct ut_gl_stamps {
    struct ut_gl_stamp *first, *last;
    struct ut_gl_query_group *query_groups; /* of statistics, the newest first */
    GLuint last_query;
    uint32_t count;
    uint64_t begun_ns; /* boot time before the first */
    bool are_void;     /* the batch will be dropped, and counted */
};

struct ut_gl_timer {
    struct u_trace trace; /* the open batch */
    bool is_suspended;    /* in glBegin or glNewList, where no query can be written */
    bool may_share;       /* no work has followed the last timestamp, in this same hook */
    bool has_work;        /* since the last timestamp */
    bool is_llvmpipe, serializes;
    bool is_disjoint_unread, is_disjoint_for_program;
    struct ut_gl_stamps stamps;

    /* For llvmpipe: the starts that wait for their work, and its time in the driver so far. */
    struct ut_gl_stamp *first_unplaced;
    uint64_t in_driver_ns;
    GLuint last_flushed_query;

    const struct ut_gl_driver *driver;
    struct ut_gl_queries queries;
    struct ut_gl_statistic_queries statistic_queries;
    struct ut_gl_clock clock;
    uint64_t last_ns; /* the last timestamp that was read */

    pthread_mutex_t lock; /* guards the lists, which exit empties from another thread */
    struct ut_gl_batch *oldest, *newest, *unused;

    struct u_trace_context context;
};

/* Needs no current context. Until it is started, a timer records nothing. */
void ut_gl_timer_init(struct ut_gl_timer *timer);

/* Call when the context is first current. `driver` outlives the timer, and `name` is copied. */
void ut_gl_timer_start(struct ut_gl_timer *timer, const struct ut_gl_driver *driver,
                       const char *name, uint32_t query_count);

/* Needs no current context. Counts what was not read as dropped. Returns false if the worker is
 * stuck, and the timer must not be freed. */
bool ut_gl_timer_fini(struct ut_gl_timer *timer);

/* Closes the open batch, if it has events. Needs no current context. */
void ut_gl_timer_close_batch(struct ut_gl_timer *timer, uint32_t submission_id, bool ends_frame);

/* Hands over the closed batches that the GPU has finished. Never waits, but may flush. */
void ut_gl_timer_collect(struct ut_gl_timer *timer);

/* The same, for a context that will not be current again. It waits as long as the GPU makes
 * progress. */
void ut_gl_timer_drain(struct ut_gl_timer *timer);

/* These two are for any thread. */
bool ut_gl_timer_has_unread(struct ut_gl_timer *timer);
void ut_gl_timer_drop_unread(struct ut_gl_timer *timer);

/* For a context that was reset: drops its batches, and records no more. */
void ut_gl_timer_lose(struct ut_gl_timer *timer);

/* In the child of a fork: forgets the parent's batches, and records no more. */
void ut_gl_timer_forget(struct ut_gl_timer *timer);

/* Reading GL_GPU_DISJOINT_EXT clears it, so the program and the timer tell each other. Takes what
 * the program has read, and returns what it must get. */
bool ut_gl_timer_share_disjoint(struct ut_gl_timer *timer, bool is_set);

/* Call between a range's start and its work. */
static inline void ut_gl_timer_note_work(struct ut_gl_timer *timer)
{
    timer->has_work = true;
    timer->may_share = false;
}

/* llvmpipe runs a dispatch or a copy at once, beside the rasterising of earlier passes, which would
 * hide its time. Call this before such a range starts. It does nothing on other drivers. */
void ut_gl_timer_await_rasteriser(struct ut_gl_timer *timer);

/* These go around a call in which llvmpipe does the GPU's work on the calling thread. */
static inline uint64_t ut_gl_timer_enter_driver(const struct ut_gl_timer *timer)
{
    return timer->first_unplaced ? ut_clock_ns(CLOCK_MONOTONIC) : 0;
}

static inline void ut_gl_timer_leave_driver(struct ut_gl_timer *timer, uint64_t entered_ns)
{
    if (entered_ns)
        timer->in_driver_ns += ut_clock_ns(CLOCK_MONOTONIC) - entered_ns;
}
