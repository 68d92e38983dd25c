/* The state of the thread that retires a queue's batches, and the lock that guards it.
 *
 * One thread at a time retires, normally the worker. Any of the driver's callbacks may block for
 * ever, so that thread releases the lock around every callback of the context. The tracepoints'
 * print callbacks run with it held. Other threads take the lock to see what it is waiting for, to
 * report a hang, and to give up on it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/backlog.h"
#include "gpu/pool.h"
#include "gpu/timeline.h"

/* What the retiring thread is doing. It holds the lock in UT_PHASE_LOCKED, and in no other. */
enum ut_phase {
    UT_PHASE_IDLE,
    UT_PHASE_LOCKED,
    UT_PHASE_POLLING,  /* in get_progress, or pausing between two calls of it */
    UT_PHASE_READING,  /* in read_ts, where a driver without get_progress waits for the GPU */
    UT_PHASE_CALLING,  /* in a callback that has no reason to wait, which `callback` names */
    UT_PHASE_DELETING, /* in delete_buffer or delete_flush_data */
};

struct ut_retirer {
    const struct ut_queue_config *config;
    struct ut_backlog *backlog;
    struct ut_pool *pool;

    /* Set by the thread that ends the queue. Only `exiting` is ever cleared again. */
    atomic_bool exiting;      /* the process exits, so a dropped batch keeps its buffers */
    atomic_bool drop_pending; /* a batch that is still pending is dropped, not waited for */
    atomic_bool abandoned;    /* the retiring thread starts no further callback */

    /* Other threads watch these to tell a slow driver from a stuck one. */
    atomic_uint step;            /* incremented whenever the thread moves on to something new */
    atomic_uint poll_count;      /* incremented for each call of get_progress */
    atomic_size_t reading_event; /* the event whose timestamp is being read; 0 for the first */

    /* Only the retiring thread uses these. Without a worker, that is the holder of `control`. */
    uint64_t *times; /* for the current batch, as are the next three */
    size_t time_capacity;
    struct ut_bytes indirects;
    uint64_t pending_since_ns;     /* when get_progress first called it pending, or 0 */
    struct ut_bytes zeros;         /* stands in for indirect arguments that were not captured */
    uint64_t calibrated_ns;        /* when the driver's calibrate was last called */
    struct ut_batch *still_on_gpu; /* dropped during exit, while the GPU may write to them */
    struct ut_batch_group retired; /* not yet back in the pool; empty while the thread is idle */
    uint64_t rate_checked_ns;      /* these four tell retire.c when to defer deleting buffers */
    unsigned retired_since_check;
    bool is_flooded, has_deferred;

    pthread_mutex_t lock; /* guards the rest */
    enum ut_phase phase;
    const char *callback;
    struct ut_batch *batches; /* taken from the backlog, oldest first; the first is the current */
    bool hang_reported;       /* for the current batch */
    bool device_loss_reported;
    struct ut_timeline timeline;
};

void ut_retirer_init(struct ut_retirer *retirer, struct ut_backlog *backlog, struct ut_pool *pool);

/* Frees the memory, and calls no callback. No other thread may be using the retirer. */
void ut_retirer_fini(struct ut_retirer *retirer);

/* Gives the timeline its first outputs, which it then owns. Takes the lock. */
void ut_retirer_set_outputs(struct ut_retirer *retirer, struct ut_outputs outputs);

/* Appends the batches that have been handed over to `batches`. Call this with the lock held. */
void ut_retirer_take_backlog(struct ut_retirer *retirer);

/* Counts all remaining batches as dropped, and keeps the retiring thread from starting another
 * callback. The batches are not freed, since a callback that is stuck may still be using them.
 * For other threads, which must hold the lock. */
void ut_retirer_abandon(struct ut_retirer *retirer);

/* The functions below are for the retiring thread alone. Other threads use `lock` directly, since
 * they must leave `phase` as it is. */

/* For `step` and `poll_count`. Only this thread writes them, so it needs no atomic addition. */
static inline void ut_retirer_increment(atomic_uint *counter)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

/* Releases the lock, and tells other threads what this one does until it takes it again. */
static inline void ut_retirer_unlock(struct ut_retirer *retirer, enum ut_phase phase)
{
    retirer->phase = phase;
    pthread_mutex_unlock(&retirer->lock);
}

/* Takes the lock in any case. Returns false if the queue was abandoned meanwhile, and the timeline
 * may then be closed. */
static inline bool ut_retirer_lock(struct ut_retirer *retirer)
{
    pthread_mutex_lock(&retirer->lock);
    retirer->phase = UT_PHASE_LOCKED;
    return !retirer->abandoned;
}

/* `callback` names the call if it gets stuck, and must outlive the retirer. */
static inline void ut_retirer_unlock_to_call(struct ut_retirer *retirer, const char *callback)
{
    retirer->callback = callback;
    ut_retirer_increment(&retirer->step);
    ut_retirer_unlock(retirer, UT_PHASE_CALLING);
}
