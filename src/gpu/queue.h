/* What stands behind a u_trace_context, and how batches travel through it:
 *
 *     pool -> u_trace -> flushed -> handed -> worker -> pool
 *
 * Each step is one atomic operation on a list. Fields are grouped by the side that writes them, so
 * that the program and the worker seldom share a cache line. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include <utrace/gpu.h>

#include "gpu/batch.h"
#include "gpu/worker.h"

#define UT_CACHE_LINE 64

struct ut_queue { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    /* Constant. */
    struct u_trace_context *utctx;
    struct u_trace_context_params driver; /* without its strings */
    uint64_t serial;                      /* unique in the process */
    unsigned number;                      /* what users see */
    uint64_t hang_ns;                     /* UT_FOREVER for no reports */
    size_t memory_limit;
    bool stamps_first; /* Mesa's order: the timestamp, then the copies of indirect data */

    /* Under the registry's lock. */
    struct ut_queue *next;
    uint32_t chosen_types;
    char *print_path;
    char name[UT_QUEUE_NAME_SIZE];
    atomic_bool renamed;
    atomic_uint references;

    /* The program's side. */
    alignas(UT_CACHE_LINE) atomic_bool spare_in_use; /* guards `spare`; nobody waits for it */
    struct ut_batch *spare;
    atomic_size_t flushed_bytes, retired_bytes_seen;

    /* From the program to the worker. */
    alignas(UT_CACHE_LINE) atomic_uintptr_t flushed; /* the newest batch, and two flags */
    atomic_uint eof_count;
    atomic_uint sleep;         /* enum ut_sleep */
    atomic_bool frame_is_open; /* while the worker sleeps: an `eof` is worth waking it */

    /* From the worker to the program. */
    alignas(UT_CACHE_LINE) _Atomic(struct ut_batch *) returned;
    atomic_size_t retired_bytes, pool_bytes;

    alignas(UT_CACHE_LINE) struct ut_worker worker;
};

/* With one reference, and not yet in the registry. NULL when memory runs out. */
struct ut_queue *ut_queue_create(struct u_trace_context *utctx,
                                 const struct u_trace_context_params *params);
void ut_queue_unref(struct ut_queue *queue);

/* An empty batch, or NULL when memory runs out. Any thread. */
struct ut_batch *ut_queue_take_batch(struct ut_queue *queue);

/* Empties a batch that the GPU is done with, and keeps it for later or frees it. Any thread. */
void ut_queue_return_batch(struct ut_queue *queue, struct ut_batch *batch);

/* Frees the batches that were kept, and their buffers. */
void ut_queue_empty_pool(struct ut_queue *queue);

/* Whether a batch of this size may join those that wait to retire. */
bool ut_queue_has_room(struct ut_queue *queue, size_t size);

void ut_queue_flush(struct ut_queue *queue, struct ut_batch *batch);

/* Lets the worker take the flushed batches. False if there were none. */
bool ut_queue_hand_over(struct ut_queue *queue);

bool ut_queue_has_handed(struct ut_queue *queue);

/* All that was handed over, oldest first. One thread at a time. */
struct ut_batch *ut_queue_take_handed(struct ut_queue *queue);

/* Whether a batch was flushed and has not retired. */
bool ut_queue_is_busy(struct ut_queue *queue);

/* In a forked child: the batches in flight are the parent's to retire. */
void ut_queue_after_fork(struct ut_queue *queue);
