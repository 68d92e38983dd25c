/* Keeps a queue's used batches, so that recording allocates nothing in the steady
 * state. Any thread may take and return batches, and none ever waits for another. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "gpu/batch.h"
#include "gpu/config.h"

/* Set `config`, and zero the rest. The groups of fields lie in separate cache lines because both
 * threads read the first, the program writes the second and the worker writes the third. */
struct ut_pool { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    const struct ut_queue_config *config;

    /* A try-lock: a thread that finds it set allocates a new batch. */
    alignas(UT_SEPARATION) atomic_bool free_list_locked;
    struct ut_batch *free_list; /* refilled from `returned_list` when it runs out */

    alignas(UT_SEPARATION) _Atomic(struct ut_batch *) returned_list;
    atomic_size_t size_B; /* of all live batches that have been through the pool */
};

/* Batches that the retiring thread has finished with, and returns together. Returning each by
 * itself would move the pool's cache line between two cores for every batch, and would leave the
 * program no next batch to prefetch. Zeroed means empty. */
struct ut_batch_group {
    struct ut_batch *first, *last;
    size_t count, size_B;
};

/* Returns an empty batch, or NULL when memory runs out. */
struct ut_batch *ut_pool_take(struct ut_pool *pool);

/* Takes back a batch that the GPU has finished with, and keeps or frees it. This may call the
 * driver's delete_buffer. `abandoned` may be NULL; once it is true, no further call is made and the
 * remaining buffers are leaked. */
void ut_pool_return(struct ut_pool *pool, struct ut_batch *batch, const atomic_bool *abandoned);

/* Does the same, but a batch that is kept joins `group`, which is returned once it is full. A batch
 * with `has_stale_buffers` keeps them. */
void ut_pool_return_in_group(struct ut_pool *pool, struct ut_batch_group *group,
                             struct ut_batch *batch, const atomic_bool *abandoned);

/* Returns a group, full or not, and empties it. Calls no callback. */
void ut_pool_return_group(struct ut_pool *pool, struct ut_batch_group *group);

/* Frees the batches that were kept, and deletes their buffers. `abandoned` is as above. */
void ut_pool_clear(struct ut_pool *pool, const atomic_bool *abandoned);

/* Call in a forked child, where the thread that held the try-lock no longer exists. */
void ut_pool_after_fork(struct ut_pool *pool);
