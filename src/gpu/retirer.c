#include "gpu/retirer.h"

#include <stdlib.h>

void ut_retirer_init(struct ut_retirer *retirer, struct ut_backlog *backlog, struct ut_pool *pool)
{
    *retirer = (struct ut_retirer){
        .config = pool->config,
        .backlog = backlog,
        .pool = pool,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    ut_timeline_init(&retirer->timeline, retirer->config);
    retirer->timeline.eof_count = backlog->eof_count;
}

void ut_retirer_take_backlog(struct ut_retirer *retirer)
{
    struct ut_batch **end = &retirer->batches;
    while (*end)
        end = &(*end)->next;
    *end = ut_backlog_take(retirer->backlog);
}

static void free_batches(struct ut_batch *batch)
{
    for (struct ut_batch *next; batch; batch = next) {
        next = batch->next;
        ut_batch_free(batch);
    }
}

void ut_retirer_fini(struct ut_retirer *retirer)
{
    ut_retirer_take_backlog(retirer);
    free_batches(retirer->batches);
    free_batches(retirer->still_on_gpu);
    free_batches(retirer->retired.first);
    free(retirer->times);
    ut_bytes_fini(&retirer->indirects);
    ut_bytes_fini(&retirer->zeros);
    pthread_mutex_destroy(&retirer->lock);
}

void ut_retirer_set_outputs(struct ut_retirer *retirer, struct ut_outputs outputs)
{
    pthread_mutex_lock(&retirer->lock);
    retirer->timeline.outputs = outputs;
    pthread_mutex_unlock(&retirer->lock);
}

void ut_retirer_abandon(struct ut_retirer *retirer)
{
    retirer->abandoned = true;
    ut_retirer_take_backlog(retirer);
    uint64_t dropped = 0;
    for (struct ut_batch *batch = retirer->batches; batch; batch = batch->next) {
        dropped += ut_batch_count_dropped(batch, 0, batch->count);
        if (batch->new_outputs)
            ut_outputs_close(batch->new_outputs);
        free(batch->new_outputs);
        batch->new_outputs = NULL;
    }
    if (retirer->batches)
        ut_timeline_count_dropped(&retirer->timeline, dropped);
}
