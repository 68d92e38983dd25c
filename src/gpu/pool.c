#include "gpu/pool.h"

#include <stdlib.h>

#include "base/keep_errno.h"

/* A batch larger than ALWAYS_KEPT_SIZE is freed if its last use filled less than one part in
 * WASTE_FACTOR of it. Otherwise one huge command buffer would pin its memory for ever. */
enum {
    ALWAYS_KEPT_SIZE = 256 << 10,
    WASTE_FACTOR = 8,
};

/* A group is full at either of these. They bound how many more batches the program needs. */
enum {
    GROUP_COUNT = 32,
    GROUP_SIZE = 256 << 10,
};

static struct ut_batch *create_batch(const struct ut_queue_config *config)
{
    UT_KEEP_ERRNO;
    struct ut_batch *batch = aligned_alloc(alignof(struct ut_batch), sizeof(*batch));
    if (!batch)
        return NULL;
    *batch = (struct ut_batch){0};
    batch->record_ts = config->driver.record_ts;
    batch->delete_buffer = config->driver.delete_buffer;
    batch->queue_serial = config->serial;
    batch->timestamps.size_B = config->driver.timestamp_size_bytes;
    batch->indirects.size_B = UT_ALIGN(config->driver.max_indirect_size_bytes, sizeof(uint64_t));
    return batch;
}

static inline void prefetch_to_write(const void *memory, size_t size)
{
    for (size_t offset = 0; memory && offset < size + UT_CACHE_LINE; offset += UT_CACHE_LINE)
        u_trace_prefetch_to_write_((uintptr_t)memory + offset);
}

/* A free batch is in the cache of the worker's core, and for a small batch those cache misses cost
 * more than recording does. So this prefetches the arrays of the next one, and the header of the
 * one after it. */
static void prefetch_free_batches(const struct ut_batch *next)
{
    prefetch_to_write(next->next, sizeof(*next) - UT_CACHE_LINE);
    prefetch_to_write(next->timestamps.buffers, 0);
    prefetch_to_write(next->events, 2 * UT_CACHE_LINE);
    prefetch_to_write(next->payloads.data, UT_CACHE_LINE);
    /* A buffer handle need not be an address, but a prefetch never faults. */
    prefetch_to_write(next->first_buffer, UT_CACHE_LINE);
}

/* Takes the whole list, because popping a single batch would be open to the ABA problem. */
static struct ut_batch *take_all_returned(struct ut_pool *pool)
{
    return atomic_load(&pool->returned_list) ? atomic_exchange(&pool->returned_list, NULL) : NULL;
}

static struct ut_batch *take_free_batch(struct ut_pool *pool)
{
    if (atomic_exchange_explicit(&pool->free_list_locked, true, memory_order_acquire))
        return NULL;
    struct ut_batch *batch = pool->free_list;
    if (!batch && (batch = take_all_returned(pool)))
        prefetch_to_write(batch, sizeof(*batch) - UT_CACHE_LINE);
    if (batch)
        pool->free_list = batch->next;
    if (pool->free_list)
        prefetch_free_batches(pool->free_list);
    atomic_store_explicit(&pool->free_list_locked, false, memory_order_release);
    return batch;
}

struct ut_batch *ut_pool_take(struct ut_pool *pool)
{
    struct ut_batch *batch = take_free_batch(pool);
    if (!batch && !(batch = create_batch(pool->config)))
        return NULL;
    batch->count = 0;
    ut_bytes_clear(&batch->payloads);
    batch->timestamps.next = batch->timestamps.end = 0;
    batch->indirects.next = batch->indirects.end = 0;
    batch->new_outputs = NULL;
    return batch;
}

/* Returns false if the queue was abandoned before the last one. */
static bool delete_buffers(const struct ut_pool *pool, struct ut_batch *batch,
                           const atomic_bool *abandoned)
{
    while (!abandoned || !*abandoned) {
        if (!ut_batch_delete_one_buffer(batch, pool->config->utctx))
            return true;
    }
    return false;
}

static void destroy_batch(struct ut_pool *pool, struct ut_batch *batch,
                          const atomic_bool *abandoned)
{
    atomic_fetch_sub_explicit(&pool->size_B, batch->pooled_size, memory_order_relaxed);
    delete_buffers(pool, batch, abandoned);
    ut_batch_free(batch);
}

/* Brings the pool's count up to date with the batch's size, and returns whether to keep it. */
static bool account_and_keep(struct ut_pool *pool, struct ut_batch *batch)
{
    size_t size = ut_batch_size(batch);
    size_t used = batch->count * sizeof(batch->events[0]) + batch->payloads.size;
    if (size > ALWAYS_KEPT_SIZE && size / WASTE_FACTOR > used)
        return false;
    if (size == batch->pooled_size)
        return true;
    size_t growth = size - batch->pooled_size;
    batch->pooled_size = size;
    /* Batches are kept only while together they take at most half of the memory limit. */
    return atomic_fetch_add_explicit(&pool->size_B, growth, memory_order_relaxed) + growth <=
           pool->config->memory_limit / 2;
}

void ut_pool_return_group(struct ut_pool *pool, struct ut_batch_group *group)
{
    if (!group->first)
        return;
    group->last->next = atomic_load_explicit(&pool->returned_list, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&pool->returned_list, &group->last->next, group->first))
        continue;
    *group = (struct ut_batch_group){0};
}

void ut_pool_return_in_group(struct ut_pool *pool, struct ut_batch_group *group,
                             struct ut_batch *batch, const atomic_bool *abandoned)
{
    bool reusable = pool->config->driver.recycle_buffers || batch->has_stale_buffers ||
                    delete_buffers(pool, batch, abandoned);
    if (!reusable || !account_and_keep(pool, batch)) {
        destroy_batch(pool, batch, abandoned);
        return;
    }
    batch->first_buffer = batch->timestamps.buffer_count ? batch->timestamps.buffers[0] : NULL;
    batch->next = group->first;
    group->first = batch;
    if (!group->last)
        group->last = batch;
    group->size_B += batch->pooled_size;
    if (++group->count == GROUP_COUNT || group->size_B >= GROUP_SIZE)
        ut_pool_return_group(pool, group);
}

void ut_pool_return(struct ut_pool *pool, struct ut_batch *batch, const atomic_bool *abandoned)
{
    struct ut_batch_group group = {0};
    ut_pool_return_in_group(pool, &group, batch, abandoned);
    ut_pool_return_group(pool, &group);
}

void ut_pool_clear(struct ut_pool *pool, const atomic_bool *abandoned)
{
    for (struct ut_batch *batch; (batch = take_free_batch(pool));)
        destroy_batch(pool, batch, abandoned);
}

void ut_pool_after_fork(struct ut_pool *pool)
{
    /* The list may have been in the middle of a change, so it is leaked. */
    if (pool->free_list_locked)
        pool->free_list = NULL;
    pool->free_list_locked = false;
}
