/* Carries flushed batches from the program's threads to the worker, without a lock, and counts the
 * memory of those that have not retired.
 *
 * A flushed batch is first *held*: the driver may not have submitted its work yet, so the worker
 * must not read it. u_trace_context_process() *hands over* all held batches, and the worker then
 * takes them. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "gpu/batch.h"

enum ut_worker_state {
    UT_WORKER_RUNNING,
    UT_WORKER_TIMED_WAIT, /* it wakes by itself soon, so a new batch needs no system call */
    UT_WORKER_BLOCKED,    /* it sleeps until it is woken */
    UT_WORKER_NO_THREAD,
};

/* Fields are grouped by who writes and reads them, so that the program and the worker seldom share
 * a cache line. The counts of bytes only grow, and may wrap; their difference is the backlog. */
struct ut_backlog { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    /* Used by the program. */
    alignas(UT_SEPARATION) size_t limit_B;
    atomic_size_t flushed_B;
    atomic_size_t cached_retired_B; /* an earlier value of `retired_B` */
    atomic_bool events_dropped;     /* since the last batch was added */

    /* Used by both. */
    alignas(UT_SEPARATION) atomic_uintptr_t list; /* the newest batch, and two flags */
    atomic_uint eof_count;                        /* how many frames the program has ended */
    atomic_uint worker_state;                     /* enum ut_worker_state; the worker's futex */
    atomic_bool frame_is_open; /* the worker has a frame to close, so an `eof` must wake it */

    /* Written by the worker. */
    alignas(UT_SEPARATION) atomic_size_t retired_B;
};

void ut_backlog_init(struct ut_backlog *backlog, size_t limit_B);

/* Returns whether a batch of this size still fits under the limit. Wakes the worker when the
 * backlog has grown large. */
bool ut_backlog_has_room(struct ut_backlog *backlog, size_t size);

/* Adds a batch, as held. */
void ut_backlog_add(struct ut_backlog *backlog, struct ut_batch *batch);

/* Call for a flush that dropped events and adds no batch. The next batch gets `follows_dropped`. */
static inline void ut_backlog_note_dropped(struct ut_backlog *backlog)
{
    backlog->events_dropped = true;
}

/* Hands over all held batches. Returns false if there were none. */
bool ut_backlog_hand_over(struct ut_backlog *backlog);

bool ut_backlog_has_handed_over(struct ut_backlog *backlog);

/* Removes the batches that were handed over, and returns them oldest first. One thread at a time.
 */
struct ut_batch *ut_backlog_take(struct ut_backlog *backlog);

/* Counts a batch as retired, given its `backlog_size`. Only for the thread that retires. */
static inline void ut_backlog_count_retired(struct ut_backlog *backlog, size_t size)
{
    size_t retired = atomic_load_explicit(&backlog->retired_B, memory_order_relaxed);
    /* Release: a thread that sees the new count may delete flush data which that batch used. */
    atomic_store_explicit(&backlog->retired_B, retired + size, memory_order_release);
}

/* Returns whether every batch that was added has retired. */
bool ut_backlog_is_empty(struct ut_backlog *backlog);

/* Wakes the worker if it is waiting. */
void ut_backlog_wake_worker(struct ut_backlog *backlog);

/* Call in a forked child. It forgets the batches in flight, which the parent will retire. */
void ut_backlog_after_fork(struct ut_backlog *backlog);
