#include "gpu/batch.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "gpu/queue.h"

bool ut_batch_reserve(struct ut_queue *queue, struct ut_batch *batch, size_t events, size_t bytes)
{
    /* An array that grows at least doubles. */
    size_t growth = 0;
    if (batch->capacity - batch->count < events)
        growth += UT_MAX(batch->capacity, events) * sizeof(batch->events[0]);
    if (batch->payloads.capacity - batch->payloads.size <= bytes)
        growth += UT_MAX(batch->payloads.capacity, bytes + 1);
    if (!growth)
        return true;

    UT_KEEP_ERRNO;
    return ut_queue_has_room(queue, ut_batch_size(batch) + growth) &&
           UT_ARRAY_RESERVE(batch->events, batch->capacity, batch->count + events) &&
           ut_bytes_room(&batch->payloads, bytes);
}

static bool add_buffer(struct ut_queue *queue, struct ut_slots *slots)
{
    UT_KEEP_ERRNO;
    if (!UT_ARRAY_RESERVE(slots->buffers, slots->capacity, slots->buffer_count + 1))
        return false;
    void *buffer = queue->driver.create_buffer(queue->utctx,
                                               (uint64_t)slots->size_B * U_TRACE_SLOTS_PER_BUFFER);
    if (buffer)
        slots->buffers[slots->buffer_count++] = buffer;
    return buffer != NULL;
}

bool ut_batch_reserve_buffers(struct ut_queue *queue, struct ut_batch *batch,
                              struct ut_slots *slots, uint32_t count)
{
    size_t missing = count - UT_MIN(count, slots->buffer_count);
    size_t growth = missing * slots->size_B * U_TRACE_SLOTS_PER_BUFFER;
    if (!ut_queue_has_room(queue, ut_batch_size(batch) + growth))
        return false;
    while (slots->buffer_count < count) {
        if (!add_buffer(queue, slots))
            return false;
    }
    return true;
}

uint64_t ut_batch_count_losses(const struct ut_batch *batch, size_t begin, size_t end)
{
    uint64_t count = 0;
    for (size_t i = begin; i < end; i++)
        count += batch->events[i].tp && batch->events[i].tp->type != u_tracepoint_type_end_range;
    return count;
}

void ut_batch_delete_buffers(struct ut_batch *batch, struct u_trace_context *utctx)
{
    struct ut_slots *kinds[] = {&batch->timestamps, &batch->indirects};
    for (size_t i = 0; i < UT_COUNT(kinds); i++) {
        while (kinds[i]->buffer_count)
            batch->delete_buffer(utctx, kinds[i]->buffers[--kinds[i]->buffer_count]);
    }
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
