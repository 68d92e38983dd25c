/* Keeps a queue's used batches, so that recording allocates nothing in the steady
 * state. Any thread may take and return batches, and none ever waits for another. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "gpu/batch.h"
#include "gpu/config.h"

/* Set `config`, and zero the rest. The two groups of fields lie in separate cache lines because
 * the program writes the first and the worker the second. */
struct ut_pool { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    alignas(UT_CACHE_LINE) const struct ut_queue_config *config;
    atomic_bool free_list_locked; /* a try-lock: a thread that finds it set allocates a new batch */
    struct ut_batch *free_list;   /* refilled from `returned_list` when it runs out */

    alignas(UT_CACHE_LINE) _Atomic(struct ut_batch *) returned_list;
    atomic_size_t size_B; /* of all live batches that have been through the pool */
};

/* Returns an empty batch, or NULL when memory runs out. */
struct ut_batch *ut_pool_take(struct ut_pool *pool);

/* Takes back a batch that the GPU has finished with, and keeps or frees it. This may call the
 * driver's delete_buffer. `abandoned` may be NULL; once it is true, no further call is made and the
 * remaining buffers are leaked. */
void ut_pool_return(struct ut_pool *pool, struct ut_batch *batch, const atomic_bool *abandoned);

/* Frees the batches that were kept, and deletes their buffers. `abandoned` is as above. */
void ut_pool_clear(struct ut_pool *pool, const atomic_bool *abandoned);

/* Call in a forked child, where the thread that held the try-lock no longer exists. */
void ut_pool_after_fork(struct ut_pool *pool);
