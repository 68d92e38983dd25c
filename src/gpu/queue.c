#include "gpu/queue.h"

#include <stdlib.h>

#include "base/settings.h"

static void ref_for_thread(struct ut_worker *worker)
{
    UT_CONTAINER_OF(worker, struct ut_queue, worker)->references++;
}

static void unref_for_thread(struct ut_worker *worker)
{
    ut_queue_unref(UT_CONTAINER_OF(worker, struct ut_queue, worker));
}

struct ut_queue *ut_queue_create(struct u_trace_context *utctx,
                                 const struct u_trace_context_params *params)
{
    struct ut_queue *queue = aligned_alloc(alignof(struct ut_queue), sizeof(*queue));
    if (!queue)
        return NULL;
    *queue = (struct ut_queue){
        .config = {.utctx = utctx, .driver = *params, .memory_limit = ut_settings()->buffer_size},
        .references = 1,
        .pool.config = &queue->config,
    };
    queue->config.driver.name = queue->config.driver.data_source_suffix = NULL;
    ut_backlog_init(&queue->backlog, queue->config.memory_limit);
    ut_worker_init(&queue->worker, &queue->backlog, &queue->pool,
                   (struct ut_worker_owner){ref_for_thread, unref_for_thread});
    return queue;
}

void ut_queue_unref(struct ut_queue *queue)
{
    if (atomic_fetch_sub(&queue->references, 1) > 1)
        return;
    ut_worker_fini(&queue->worker);
    free(queue->print_path);
    free(queue);
}

void ut_queue_after_fork(struct ut_queue *queue)
{
    queue->references = 1;
    ut_pool_after_fork(&queue->pool);
    ut_backlog_after_fork(&queue->backlog);
    ut_worker_after_fork(&queue->worker, queue->config.driver.record_only ? 0 : queue->types,
                         queue->print_path);
}
