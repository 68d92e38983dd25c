/* A queue is the library's state for one u_trace_context. Start reading src/gpu here.
 *
 * Events travel in batches (batch.h), which go round like this:
 *
 *     pool.c      gives an empty batch to a u_trace
 *     record.c    appends events to it, as does clone.c, and flushes it        } the program's
 *     backlog.c   holds it until u_trace_context_process() hands it over       } threads
 *     retire.c    takes it through the steps below                             }
 *     progress.c  waits for the GPU to finish it                               } the worker
 *     readback.c  reads its results, and calibration.c the GPU's clock         } thread
 *     timeline.c  places them in time (gpu_clock.c) and writes the outputs     }
 *     pool.c      takes it back
 *
 * worker.c owns the threads, hang.c describes a batch that never finishes, and pass_labels.c
 * handles the ranges that a tile-based GPU cannot time. Above the queue, context.c has the public
 * calls and registry.c lists all queues. The pool, backlog, worker, retirer and timeline refer only
 * to each other, not to the queue. docs/architecture.md gives the order of the locks. */
#pragma once

#include "gpu/backlog.h"
#include "gpu/config.h"
#include "gpu/pool.h"
#include "gpu/worker.h"

struct ut_queue { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    struct ut_queue_config config;

    /* One is the context's. The worker thread has another, since it may be stuck in the driver when
     * the context ends, and the registry takes one while it visits the queue. */
    atomic_uint references;

    /* The registry's lock guards these three. */
    struct ut_queue *next;
    uint32_t types; /* the set of u_trace_type that the environment or the program chose */
    char *print_path;

    struct ut_pool pool;
    struct ut_backlog backlog;
    alignas(UT_SEPARATION) struct ut_worker worker;
};

/* Returns a queue with one reference, not yet in the registry, or NULL when memory runs out. */
struct ut_queue *ut_queue_create(struct u_trace_context *utctx,
                                 const struct u_trace_context_params *params);
void ut_queue_unref(struct ut_queue *queue);

/* Call in a forked child. The queue starts afresh, and leaves the batches in flight to the parent.
 */
void ut_queue_after_fork(struct ut_queue *queue);
