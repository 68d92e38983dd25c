#include "gpu/queue.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/settings.h"

enum {
    /* A larger batch is only kept while it is being put to good use. */
    ALWAYS_KEPT_SIZE = 256 << 10,
    WASTE_FACTOR = 8,
};

/* In the low bits of `flushed`. Handing over moves no batch, so threads that do it at the same time
 * can't change their order. */
#define SOME_HANDED ((uintptr_t)1)
#define SOME_WAITING ((uintptr_t)2) /* the newest, for u_trace_context_process() */

struct ut_queue *ut_queue_create(struct u_trace_context *utctx,
                                 const struct u_trace_context_params *params)
{
    struct ut_queue *queue = aligned_alloc(alignof(struct ut_queue), sizeof(*queue));
    if (!queue)
        return NULL;
    *queue = (struct ut_queue){
        .utctx = utctx,
        .driver = *params,
        .memory_limit = ut_settings()->buffer_size,
        .references = 1,
    };
    queue->driver.name = queue->driver.data_source_suffix = NULL;
    ut_worker_init(queue);
    return queue;
}

void ut_queue_unref(struct ut_queue *queue)
{
    if (atomic_fetch_sub(&queue->references, 1) > 1)
        return;
    ut_worker_fini(queue);
    free(queue->print_path);
    free(queue);
}

static void push_returned(struct ut_queue *queue, struct ut_batch *batch)
{
    batch->next = atomic_load_explicit(&queue->returned, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&queue->returned, &batch->next, batch))
        continue;
}

/* Taking all at once leaves no room for the ABA problem. */
static struct ut_batch *take_returned(struct ut_queue *queue)
{
    return atomic_load(&queue->returned) ? atomic_exchange(&queue->returned, NULL) : NULL;
}

static struct ut_batch *create_batch(const struct ut_queue *queue)
{
    UT_KEEP_ERRNO;
    struct ut_batch *batch = calloc(1, sizeof(*batch));
    if (!batch)
        return NULL;
    batch->record_ts = queue->driver.record_ts;
    batch->delete_buffer = queue->driver.delete_buffer;
    batch->queue_serial = queue->serial;
    batch->timestamps.size_B = queue->driver.timestamp_size_bytes;
    batch->indirects.size_B = UT_ALIGN(queue->driver.max_indirect_size_bytes, sizeof(uint64_t));
    return batch;
}

static inline void prefetch_to_write(const void *memory, size_t size)
{
    for (size_t offset = 0; memory && offset < size + UT_CACHE_LINE; offset += UT_CACHE_LINE) {
#ifdef __x86_64__
        /* Without a flag, the builtin only fetches to read. */
        __asm__("prefetchw (%0)" : : "r"((uintptr_t)memory + offset));
#else
        __builtin_prefetch((const char *)memory + offset, 1);
#endif
    }
}

/* Spare batches were last in the worker's cache, and a small batch costs less than fetching it. So
 * the next one's contents are asked for now, and the batch after that. */
static void prefetch_spares(const struct ut_batch *next)
{
    prefetch_to_write(next->next, sizeof(*next));
    prefetch_to_write(next->events, 2 * UT_CACHE_LINE);
    prefetch_to_write(next->payloads.data, UT_CACHE_LINE);
    if (next->timestamps.buffer_count) /* harmless where the handle is no address */
        prefetch_to_write(next->timestamps.buffers[0], UT_CACHE_LINE);
}

static struct ut_batch *take_spare(struct ut_queue *queue)
{
    if (atomic_exchange_explicit(&queue->spare_in_use, true, memory_order_acquire))
        return NULL;
    struct ut_batch *batch = queue->spare ? queue->spare : take_returned(queue);
    if (batch)
        queue->spare = batch->next;
    if (queue->spare)
        prefetch_spares(queue->spare);
    atomic_store_explicit(&queue->spare_in_use, false, memory_order_release);
    return batch;
}

struct ut_batch *ut_queue_take_batch(struct ut_queue *queue)
{
    struct ut_batch *batch = take_spare(queue);
    if (!batch && !(batch = create_batch(queue)))
        return NULL;
    batch->count = 0;
    ut_bytes_clear(&batch->payloads);
    batch->timestamps.next = batch->timestamps.end = 0;
    batch->indirects.next = batch->indirects.end = 0;
    batch->new_outputs = NULL;
    return batch;
}

static void destroy_batch(struct ut_queue *queue, struct ut_batch *batch)
{
    atomic_fetch_sub_explicit(&queue->pool_bytes, batch->pooled_size, memory_order_relaxed);
    ut_batch_delete_buffers(batch, queue->utctx);
    ut_batch_free(batch);
}

static bool is_worth_keeping(struct ut_queue *queue, struct ut_batch *batch)
{
    size_t size = ut_batch_size(batch);
    size_t used = batch->count * sizeof(batch->events[0]) + batch->payloads.size;
    if (size > ALWAYS_KEPT_SIZE && size / WASTE_FACTOR > used)
        return false;
    if (size == batch->pooled_size)
        return true;
    size_t growth = size - batch->pooled_size;
    batch->pooled_size = size;
    return atomic_fetch_add_explicit(&queue->pool_bytes, growth, memory_order_relaxed) + growth <=
           queue->memory_limit / 2;
}

void ut_queue_return_batch(struct ut_queue *queue, struct ut_batch *batch)
{
    if (!queue->driver.recycle_buffers)
        ut_batch_delete_buffers(batch, queue->utctx);
    if (is_worth_keeping(queue, batch))
        push_returned(queue, batch);
    else
        destroy_batch(queue, batch);
}

void ut_queue_empty_pool(struct ut_queue *queue)
{
    for (struct ut_batch *batch; (batch = take_spare(queue));)
        destroy_batch(queue, batch);
}

/* The worker's count is fetched only when the last one seen leaves a doubt. The counts may wrap. */
bool ut_queue_has_room(struct ut_queue *queue, size_t size)
{
    size_t worrying = queue->memory_limit / 8;
    size_t retired = atomic_load_explicit(&queue->retired_bytes_seen, memory_order_relaxed);
    size_t backlog = atomic_load_explicit(&queue->flushed_bytes, memory_order_relaxed) - retired;
    if (UT_LIKELY(backlog <= worrying && size <= worrying))
        return true;

    /* Acquire: what has retired is seen to have been flushed. */
    retired = atomic_load_explicit(&queue->retired_bytes, memory_order_acquire);
    atomic_store_explicit(&queue->retired_bytes_seen, retired, memory_order_relaxed);
    backlog = atomic_load_explicit(&queue->flushed_bytes, memory_order_relaxed) - retired;
    if (backlog > worrying)
        ut_worker_wake(queue);
    return size <= queue->memory_limit && backlog <= queue->memory_limit - size;
}

static struct ut_batch *newest_of(uintptr_t flushed)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (struct ut_batch *)(flushed & ~(SOME_HANDED | SOME_WAITING));
}

void ut_queue_flush(struct ut_queue *queue, struct ut_batch *batch)
{
    batch->weight = ut_batch_size(batch);
    batch->eof_count = atomic_load_explicit(&queue->eof_count, memory_order_relaxed);
    atomic_fetch_add_explicit(&queue->flushed_bytes, batch->weight, memory_order_relaxed);
    uintptr_t flushed = atomic_load_explicit(&queue->flushed, memory_order_relaxed);
    do {
        batch->next = newest_of(flushed);
        batch->first_to_wait = !(flushed & SOME_WAITING);
    } while (!atomic_compare_exchange_weak(
        &queue->flushed, &flushed, (uintptr_t)batch | SOME_WAITING | (flushed & SOME_HANDED)));
}

/* Sequentially consistent, for the worker's last look before it sleeps. */
bool ut_queue_hand_over(struct ut_queue *queue)
{
    for (uintptr_t flushed = queue->flushed; flushed & SOME_WAITING;) {
        if (atomic_compare_exchange_weak(&queue->flushed, &flushed,
                                         (flushed & ~SOME_WAITING) | SOME_HANDED))
            return true;
    }
    return false;
}

bool ut_queue_has_handed(struct ut_queue *queue)
{
    return queue->flushed & SOME_HANDED;
}

/* Newest first. Batches that wait stay in the list, where nobody else follows their links. */
static struct ut_batch *detach_handed(struct ut_queue *queue)
{
    uintptr_t flushed = queue->flushed;
    do {
        if (!(flushed & SOME_HANDED))
            return NULL;
    } while (!atomic_compare_exchange_weak(&queue->flushed, &flushed,
                                           flushed & SOME_WAITING ? flushed & ~SOME_HANDED : 0));
    struct ut_batch *batch = newest_of(flushed);
    if (!(flushed & SOME_WAITING))
        return batch;
    while (!batch->first_to_wait)
        batch = batch->next;
    struct ut_batch *handed = batch->next;
    batch->next = NULL;
    return handed;
}

struct ut_batch *ut_queue_take_handed(struct ut_queue *queue)
{
    struct ut_batch *reversed = NULL;
    for (struct ut_batch *batch = detach_handed(queue), *next; batch; batch = next) {
        next = batch->next;
        batch->next = reversed;
        reversed = batch;
    }
    return reversed;
}

bool ut_queue_is_busy(struct ut_queue *queue)
{
    size_t retired = atomic_load(&queue->retired_bytes);
    return atomic_load(&queue->flushed_bytes) != retired;
}

void ut_queue_after_fork(struct ut_queue *queue)
{
    if (queue->spare_in_use)
        queue->spare = NULL;
    queue->spare_in_use = false;
    queue->flushed = 0;
    queue->flushed_bytes = queue->retired_bytes = queue->retired_bytes_seen = 0;
    ut_worker_after_fork(queue);
}
