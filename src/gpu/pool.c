#include "gpu/pool.h"

#include <stdlib.h>

#include "base/keep_errno.h"

/* A batch larger than ALWAYS_KEPT_SIZE is freed if its last use filled less than one part in
 * WASTE_FACTOR of it. Otherwise one huge command buffer would pin its memory for ever. */
enum {
    ALWAYS_KEPT_SIZE = 256 << 10,
    WASTE_FACTOR = 8,
};

static struct ut_batch *create_batch(const struct ut_queue_config *config)
{
    UT_KEEP_ERRNO;
    struct ut_batch *batch = calloc(1, sizeof(*batch));
    if (!batch)
        return NULL;
    batch->record_ts = config->driver.record_ts;
    batch->delete_buffer = config->driver.delete_buffer;
    batch->queue_serial = config->serial;
    batch->timestamps.size_B = config->driver.timestamp_size_bytes;
    batch->indirects.size_B = UT_ALIGN(config->driver.max_indirect_size_bytes, sizeof(uint64_t));
    return batch;
}

static inline void prefetch_to_write(const void *memory, size_t size)
{
    for (size_t offset = 0; memory && offset < size + UT_CACHE_LINE; offset += UT_CACHE_LINE) {
#ifdef __x86_64__
        /* Unless the compiler is given -mprfchw, the builtin only prefetches for reading. */
        __asm__("prefetchw (%0)" : : "r"((uintptr_t)memory + offset));
#else
        __builtin_prefetch((const char *)memory + offset, 1);
#endif
    }
}

/* A spare batch is in the cache of the worker's core, and for a small batch those cache misses cost
 * more than recording does. So this prefetches the arrays of the next spare, and the header of the
 * one after it. */
static void prefetch_spares(const struct ut_batch *next)
{
    prefetch_to_write(next->next, sizeof(*next));
    prefetch_to_write(next->events, 2 * UT_CACHE_LINE);
    prefetch_to_write(next->payloads.data, UT_CACHE_LINE);
    /* A buffer handle need not be an address, but a prefetch never faults. */
    if (next->timestamps.buffer_count)
        prefetch_to_write(next->timestamps.buffers[0], UT_CACHE_LINE);
}

/* Takes the whole list, because popping a single batch would be open to the ABA problem. */
static struct ut_batch *take_all_returned(struct ut_pool *pool)
{
    return atomic_load(&pool->returned) ? atomic_exchange(&pool->returned, NULL) : NULL;
}

static struct ut_batch *take_spare(struct ut_pool *pool)
{
    if (atomic_exchange_explicit(&pool->spares_locked, true, memory_order_acquire))
        return NULL;
    struct ut_batch *batch = pool->spares ? pool->spares : take_all_returned(pool);
    if (batch)
        pool->spares = batch->next;
    if (pool->spares)
        prefetch_spares(pool->spares);
    atomic_store_explicit(&pool->spares_locked, false, memory_order_release);
    return batch;
}

struct ut_batch *ut_pool_take(struct ut_pool *pool)
{
    struct ut_batch *batch = take_spare(pool);
    if (!batch && !(batch = create_batch(pool->config)))
        return NULL;
    batch->count = 0;
    ut_bytes_clear(&batch->payloads);
    batch->timestamps.next = batch->timestamps.end = 0;
    batch->indirects.next = batch->indirects.end = 0;
    batch->new_outputs = NULL;
    return batch;
}

/* Returns false if it was cancelled. */
static bool delete_buffers(const struct ut_pool *pool, struct ut_batch *batch,
                           const atomic_bool *cancelled)
{
    while (!cancelled || !*cancelled) {
        if (!ut_batch_delete_one_buffer(batch, pool->config->utctx))
            return true;
    }
    return false;
}

static void destroy_batch(struct ut_pool *pool, struct ut_batch *batch,
                          const atomic_bool *cancelled)
{
    atomic_fetch_sub_explicit(&pool->size_B, batch->pooled_size, memory_order_relaxed);
    delete_buffers(pool, batch, cancelled);
    ut_batch_free(batch);
}

/* Brings the pool's count up to date with the batch's size, and returns whether to keep it. */
static bool admit(struct ut_pool *pool, struct ut_batch *batch)
{
    size_t size = ut_batch_size(batch);
    size_t used = batch->count * sizeof(batch->events[0]) + batch->payloads.size;
    if (size > ALWAYS_KEPT_SIZE && size / WASTE_FACTOR > used)
        return false;
    if (size == batch->pooled_size)
        return true;
    size_t growth = size - batch->pooled_size;
    batch->pooled_size = size;
    return atomic_fetch_add_explicit(&pool->size_B, growth, memory_order_relaxed) + growth <=
           pool->config->memory_limit / 2;
}

void ut_pool_return(struct ut_pool *pool, struct ut_batch *batch, const atomic_bool *cancelled)
{
    bool reusable = pool->config->driver.recycle_buffers || delete_buffers(pool, batch, cancelled);
    if (!reusable || !admit(pool, batch)) {
        destroy_batch(pool, batch, cancelled);
        return;
    }
    batch->next = atomic_load_explicit(&pool->returned, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&pool->returned, &batch->next, batch))
        continue;
}

void ut_pool_clear(struct ut_pool *pool)
{
    for (struct ut_batch *batch; (batch = take_spare(pool));)
        destroy_batch(pool, batch, NULL);
}

void ut_pool_after_fork(struct ut_pool *pool)
{
    /* The list may have been in the middle of a change, so it is leaked. */
    if (pool->spares_locked)
        pool->spares = NULL;
    pool->spares_locked = false;
}
