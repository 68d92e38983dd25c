#include "gpu/batch.h"

#include <stdlib.h>

#include "base/keep_errno.h"

uint64_t ut_batch_count_dropped(const struct ut_batch *batch, size_t begin, size_t end)
{
    uint64_t count = 0;
    for (size_t i = begin; i < end; i++) {
        const struct u_tracepoint *tp = batch->events[i].tp;
        count +=
            tp && tp->type != u_tracepoint_type_end_range && !(batch->events[i].data & UT_UNTIMED);
    }
    return count;
}

bool ut_batch_delete_one_buffer(struct ut_batch *batch, struct u_trace_context *utctx)
{
    struct ut_slots *slots =
        batch->timestamps.buffer_count ? &batch->timestamps : &batch->indirects;
    if (!slots->buffer_count)
        return false;
    batch->delete_buffer(utctx, slots->buffers[--slots->buffer_count]);
    return true;
}

void ut_batch_free(struct ut_batch *batch)
{
    UT_KEEP_ERRNO;
    free(batch->events);
    free(batch->timestamps.buffers);
    free(batch->indirects.buffers);
    ut_bytes_fini(&batch->payloads);
    free(batch);
}
