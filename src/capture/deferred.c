#include "capture/deferred.h"

#include <stdlib.h>

bool ut_deferred_add(struct ut_deferred *queue, struct ut_fiber fiber, struct ut_text record)
{
    if (queue->bytes.size + record.size > UINT32_MAX ||
        !UT_ARRAY_RESERVE(queue->records, queue->capacity, queue->count + 1) ||
        !ut_bytes_room(&queue->bytes, record.size))
        return false;
    uint64_t stamp;
    memcpy(&stamp, record.data, sizeof(stamp));
    queue->records[queue->count++] = (struct ut_deferred_record){
        .ticks = stamp & ~UINT64_C(0xff),
        .fiber = fiber,
        .offset = (uint32_t)queue->bytes.size,
        .size = (uint32_t)record.size,
    };
    ut_bytes_append(&queue->bytes, record.data, record.size);
    return true;
}

static int by_offset(const void *a, const void *b)
{
    const struct ut_deferred_record *left = a, *right = b;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

/* Stamps wrap, so they are compared by their distance from the pass_start. A slow counter gives
 * equal stamps, and those keep the order in which they were read. */
static int by_time(const void *a, const void *b, void *pass_start)
{
    const uint64_t origin = *(const uint64_t *)pass_start;
    const int64_t left = (int64_t)(((const struct ut_deferred_record *)a)->ticks - origin);
    const int64_t right = (int64_t)(((const struct ut_deferred_record *)b)->ticks - origin);
    return left == right ? by_offset(a, b) : (left > right) - (left < right);
}

/* Moves the bytes of the records that stay to the front. */
static void compact(struct ut_deferred *queue)
{
    qsort(queue->records, queue->count, sizeof(*queue->records), by_offset);
    uint32_t size = 0;
    for (size_t i = 0; i < queue->count; i++) {
        struct ut_deferred_record *record = &queue->records[i];
        memmove(queue->bytes.data + size, queue->bytes.data + record->offset, record->size);
        record->offset = size;
        size += record->size;
    }
    queue->bytes.size = size;
}

size_t ut_deferred_take(struct ut_deferred *queue, uint64_t pass_start,
                        void (*decode)(void *context, struct ut_fiber fiber, struct ut_text record),
                        void *context)
{
    const size_t count = queue->count;
    if (count == 0)
        return 0;
    qsort_r(queue->records, count, sizeof(*queue->records), by_time, &pass_start);
    queue->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct ut_deferred_record record = queue->records[i];
        if (record.has_waited || (int64_t)(record.ticks - pass_start) < 0) {
            decode(context, record.fiber,
                   (struct ut_text){queue->bytes.data + record.offset, record.size});
        } else {
            record.has_waited = true;
            queue->records[queue->count++] = record;
        }
    }
    compact(queue);
    return count - queue->count;
}

void ut_deferred_fini(struct ut_deferred *queue)
{
    free(queue->records);
    ut_bytes_fini(&queue->bytes);
}
