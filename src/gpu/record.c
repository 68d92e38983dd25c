/* What the program's threads do with a u_trace: append events to its batch, and flush it. */
#include "gpu/record.h"

#include "base/clock.h"
#include "base/copy_number.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "capture/gpu_events.h"

/* Keeps a payload's size far from overflowing. */
#define MAX_VARIABLE_SIZE (1u << 30)

/* How far ahead of an event its arrays are prefetched. */
#define PREFETCH_EVENTS 48
#define PREFETCH_PAYLOAD_BYTES 384

void u_trace_init(struct u_trace *ut, struct u_trace_context *utctx)
{
    *ut = (struct u_trace){.utctx = utctx};
}

/* Returns the queue of `ut`, or NULL if its context has ended or its batch belongs to an earlier
 * queue of that context. */
static struct ut_queue *queue_of(const struct u_trace *ut)
{
    struct ut_queue *queue = ut->utctx ? ut->utctx->ut_queue : NULL;
    return queue && ut->ut_batch && ut->ut_batch->queue_serial != queue->config.serial ? NULL
                                                                                       : queue;
}

void u_trace_fini(struct u_trace *ut)
{
    struct ut_batch *batch = ut->ut_batch;
    ut->ut_truncated = false;
    if (!batch)
        return;
    struct ut_queue *queue = queue_of(ut);
    ut->ut_batch = NULL;
    if (queue) {
        ut_pool_return(&queue->pool, batch, NULL);
    } else {
        while (ut_batch_delete_one_buffer(batch, ut->utctx))
            continue;
        ut_batch_free(batch);
    }
}

void u_trace_move(struct u_trace *dst, struct u_trace *src)
{
    struct u_trace moved = *src;
    u_trace_init(src, moved.utctx);
    *dst = moved;
}

uint32_t u_trace_num_events(const struct u_trace *ut)
{
    return ut->ut_batch ? (uint32_t)ut->ut_batch->count : 0;
}

bool u_trace_has_points(const struct u_trace *ut)
{
    return u_trace_num_events(ut) != 0;
}

struct ut_batch *ut_record_open_batch(struct u_trace *ut)
{
    struct ut_queue *queue = queue_of(ut);
    if (!queue || ut->ut_truncated)
        return NULL;
    /* The GPU cannot start this batch before now, so gpu_clock.c rejects a calibration that places
     * it earlier. The time of the flush is no such bound, since a driver may flush after it
     * submits. */
    if (!ut->ut_batch && (ut->ut_batch = ut_pool_take(&queue->pool)))
        ut->ut_batch->earliest_ns = queue->config.driver.calibrate ? ut_boot_ns() : 0;
    return ut->ut_batch;
}

void ut_record_truncate(struct u_trace *ut, uint64_t dropped)
{
    ut->ut_truncated = true;
    /* With no free slot, every append takes the slow path, which checks `ut_truncated`. */
    if (ut->ut_batch)
        ut->ut_batch->timestamps.next = ut->ut_batch->timestamps.end;
    if (dropped && queue_of(ut))
        ut_capture_count_dropped(dropped);
}

bool ut_record_reserve(struct ut_queue *queue, struct ut_batch *batch, size_t events, size_t bytes)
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
    return ut_backlog_has_room(&queue->backlog, ut_batch_size(batch) + growth) &&
           UT_ARRAY_RESERVE(batch->events, batch->capacity, batch->count + events) &&
           ut_bytes_room(&batch->payloads, bytes);
}

static bool add_buffer(const struct ut_queue_config *config, struct ut_slots *slots)
{
    UT_KEEP_ERRNO;
    if (!UT_ARRAY_RESERVE(slots->buffers, slots->capacity, slots->buffer_count + 1))
        return false;
    void *buffer = config->driver.create_buffer(config->utctx,
                                                (uint64_t)slots->size_B * U_TRACE_SLOTS_PER_BUFFER);
    if (buffer)
        slots->buffers[slots->buffer_count++] = buffer;
    return buffer != NULL;
}

bool ut_record_reserve_buffers(struct ut_queue *queue, struct ut_batch *batch,
                               struct ut_slots *slots, uint32_t count)
{
    if (batch->has_stale_buffers) {
        UT_KEEP_ERRNO;
        batch->has_stale_buffers = false;
        while (ut_batch_delete_one_buffer(batch, queue->config.utctx))
            continue;
    }
    size_t missing = count - UT_MIN(count, slots->buffer_count);
    size_t growth = missing * slots->size_B * U_TRACE_SLOTS_PER_BUFFER;
    if (!ut_backlog_has_room(&queue->backlog, ut_batch_size(batch) + growth))
        return false;
    while (slots->buffer_count < count) {
        if (!add_buffer(&queue->config, slots))
            return false;
    }
    return true;
}

static bool reserve_slot(struct ut_queue *queue, struct ut_batch *batch, struct ut_slots *slots)
{
    if (slots->next < slots->end)
        return true;
    if (!ut_record_reserve_buffers(queue, batch, slots, slots->end / U_TRACE_SLOTS_PER_BUFFER + 1))
        return false;
    ut_slots_next_buffer(slots);
    return true;
}

static inline bool has_room(const struct ut_batch *batch, size_t size)
{
    return UT_LIKELY(batch) && UT_LIKELY(batch->count < batch->capacity) &&
           UT_LIKELY(batch->timestamps.next < batch->timestamps.end) &&
           UT_LIKELY(size < batch->payloads.capacity - batch->payloads.size);
}

static bool make_room(struct u_trace *ut, const struct u_tracepoint *tp, size_t size,
                      bool for_indirects)
{
    struct ut_batch *batch = ut_record_open_batch(ut);
    struct ut_queue *queue = queue_of(ut);
    if (batch && ut_record_reserve(queue, batch, 1, size) &&
        reserve_slot(queue, batch, &batch->timestamps) &&
        (!for_indirects || reserve_slot(queue, batch, &batch->indirects)))
        return true;
    ut_record_truncate(ut, tp->type != u_tracepoint_type_end_range);
    return false;
}

/* Stores the event and takes its slot. Call it before record_ts or capture_data, which may append
 * events of their own and so move the arrays. */
static inline struct ut_gpu_event add_event(struct ut_batch *batch, const struct u_tracepoint *tp,
                                            size_t size)
{
    struct ut_gpu_event event = {tp, (uint32_t)batch->payloads.size, batch->timestamps.next};
    struct ut_gpu_event *stored = &batch->events[batch->count++];
    /* The worker had these arrays last. Near their end, the lines ahead belong to others. */
    if (batch->count + PREFETCH_EVENTS < batch->capacity) {
        u_trace_prefetch_to_write_((uintptr_t)(stored + PREFETCH_EVENTS));
        u_trace_prefetch_to_write_((uintptr_t)batch->payloads.data + event.data +
                                   PREFETCH_PAYLOAD_BYTES);
    }
    stored->tp = tp;
    stored->data = event.data;
    /* Atomic only to keep the compiler from merging the three into a slower vector store. */
    __atomic_store_n(&stored->timestamp, event.timestamp, __ATOMIC_RELAXED);
    batch->timestamps.next = event.timestamp + 1;
    batch->payloads.size += size;
    return event;
}

/* For an event whose timestamp the driver did not write. Its slot is freed, unless the callback has
 * recorded further events. */
static __attribute__((noinline, cold)) void share_last_timestamp(struct ut_batch *batch,
                                                                 size_t index)
{
    struct ut_gpu_event *event = &batch->events[index];
    if (batch->count == index + 1 && batch->timestamps.next == event->timestamp + 1)
        batch->timestamps.next--;
    event->timestamp = index ? event[-1].timestamp : UT_NO_SLOT;
}

static inline void record_timestamp(struct u_trace *ut, void *cs, struct ut_batch *batch,
                                    size_t index, struct ut_gpu_event event)
{
    if (!batch->record_ts(ut, cs, ut_slot_buffer(&batch->timestamps, event.timestamp),
                          ut_slot_offset(&batch->timestamps, event.timestamp), event.tp->flags))
        share_last_timestamp(batch, index);
}

static inline void *append_in_room(struct u_trace *ut, void *cs, const struct u_tracepoint *tp,
                                   size_t size)
{
    struct ut_batch *batch = ut->ut_batch;
    size_t index = batch->count, offset = batch->payloads.size;
    record_timestamp(ut, cs, batch, index, add_event(batch, tp, size));
    return batch->payloads.data + offset;
}

/* Out of line, so that the common case has few registers to save. */
static __attribute__((noinline)) void *append_slowly(struct u_trace *ut, void *cs,
                                                     const struct u_tracepoint *tp, size_t size)
{
    return make_room(ut, tp, size, false) ? append_in_room(ut, cs, tp, size) : NULL;
}

static inline void *append(struct u_trace *ut, void *cs, const struct u_tracepoint *tp, size_t size)
{
    if (UT_LIKELY(has_room(ut->ut_batch, size)))
        return append_in_room(ut, cs, tp, size);
    return append_slowly(ut, cs, tp, size);
}

void *u_trace_append(struct u_trace *ut, void *cs, const struct u_tracepoint *tp)
{
    return append(ut, cs, tp, UT_ALIGN((size_t)tp->payload_sz, UT_PAYLOAD_ALIGNMENT));
}

static bool can_copy_indirects(const struct u_trace *ut, const struct u_tracepoint *tp,
                               unsigned count, const uint8_t *sizes)
{
    const struct ut_queue *queue = count ? queue_of(ut) : NULL;
    if (!queue || !(u_trace_enabled_types(ut->utctx) & U_TRACE_TYPE_INDIRECTS) ||
        !queue->config.driver.capture_data || !queue->config.driver.get_data)
        return false;
    uint32_t total = 0;
    for (unsigned i = 0; i < count; i++)
        total += sizes[i];
    total = UT_MAX(total, tp->indirect_sz);
    if (total > queue->config.driver.max_indirect_size_bytes)
        UT_LOG_ONCE("the indirect arguments of %s take %u bytes and its context allows %u, so they "
                    "read as zeros",
                    tp->name, total, queue->config.driver.max_indirect_size_bytes);
    return total && total <= queue->config.driver.max_indirect_size_bytes;
}

/* Gives the last event an indirect slot, and returns its number. */
static uint32_t add_indirect_slot(struct ut_batch *batch)
{
    struct ut_gpu_event *event = &batch->events[batch->count - 1];
    const uint32_t slot = batch->indirects.next++;
    event->data |= UT_HAS_INDIRECT;
    memcpy(ut_event_data(batch, event), &slot, sizeof(slot));
    return slot;
}

void *ut_record_append_untimed(struct u_trace *ut, const struct u_tracepoint *tp,
                               struct u_trace_address *indirect)
{
    const size_t size =
        UT_ALIGN((size_t)tp->payload_sz, UT_PAYLOAD_ALIGNMENT) + UT_PAYLOAD_ALIGNMENT;
    if (!make_room(ut, tp, size, true))
        return NULL;
    struct ut_batch *batch = ut->ut_batch;
    const size_t index = batch->count;
    add_event(batch, tp, size);
    share_last_timestamp(batch, index);
    batch->events[index].data |= UT_UNTIMED;
    const uint32_t slot = add_indirect_slot(batch);
    indirect->bo = ut_slot_buffer(&batch->indirects, slot);
    indirect->offset = ut_slot_offset(&batch->indirects, slot);
    return ut_event_payload(batch, &batch->events[index]);
}

void *u_trace_appendv(struct u_trace *ut, void *cs, const struct u_tracepoint *tp,
                      unsigned variable_sz, unsigned n_indirects,
                      const struct u_trace_address *addresses, const uint8_t *sizes)
{
    /* A size that is clamped here still exceeds the memory limit, so the event is dropped. */
    size_t size = (size_t)tp->payload_sz + UT_MIN(variable_sz, MAX_VARIABLE_SIZE);
    size = UT_ALIGN(size, UT_PAYLOAD_ALIGNMENT);
    if (!can_copy_indirects(ut, tp, n_indirects, sizes))
        return append(ut, cs, tp, size);

    size += UT_PAYLOAD_ALIGNMENT;
    if (!make_room(ut, tp, size, true))
        return NULL;
    const struct ut_queue *queue = ut->utctx->ut_queue;
    struct ut_batch *batch = ut->ut_batch;
    size_t index = batch->count;
    struct ut_gpu_event event = add_event(batch, tp, size);
    const uint32_t slot = add_indirect_slot(batch);

    if (queue->config.timestamp_before_indirects)
        record_timestamp(ut, cs, batch, index, event);
    uint64_t offset = ut_slot_offset(&batch->indirects, slot);
    for (unsigned i = 0; i < n_indirects; offset += sizes[i++])
        queue->config.driver.capture_data(ut, cs, ut_slot_buffer(&batch->indirects, slot), offset,
                                          addresses[i].bo, addresses[i].offset, sizes[i]);
    if (!queue->config.timestamp_before_indirects)
        record_timestamp(ut, cs, batch, index, event);
    return ut_event_payload(batch, &batch->events[index]);
}

static uint32_t store_name(struct ut_queue *queue, struct ut_batch *batch, const char *text)
{
    size_t size = strlen(text) + 1, offset = batch->payloads.size;
    if (!ut_record_reserve(queue, batch, 0, size))
        return UT_NO_NAME;
    ut_bytes_append(&batch->payloads, text, size);
    return (uint32_t)offset;
}

/* For flush data when there is no memory for a batch to carry it to the worker. Earlier batches may
 * share it, so this waits up to a second for them, and leaks it if they do not retire. */
static void wait_and_delete_flush_data(struct ut_queue *queue, void *flush_data)
{
    if (ut_backlog_is_empty(&queue->backlog) ||
        ut_worker_hand_over_and_wait(&queue->worker, UT_NS_PER_S))
        queue->config.driver.delete_flush_data(queue->config.utctx, flush_data);
}

/* Returns the batch to queue for a flush that has no events, or NULL. `batch` is the u_trace's own,
 * if it has one. Flush data must be deleted in its turn, so its batch is queued even past the
 * limit. */
static struct ut_batch *batch_for_empty_flush(struct ut_queue *queue, struct ut_batch *batch,
                                              bool free_data)
{
    const bool starts_frame = queue->config.empty_batches_print &&
                              (u_trace_enabled_types(queue->config.utctx) & U_TRACE_TYPE_PRINT);
    if (free_data || (starts_frame && ut_backlog_has_room(&queue->backlog, sizeof(*batch))))
        return batch ? batch : ut_pool_take(&queue->pool);
    if (batch)
        ut_pool_return(&queue->pool, batch, NULL);
    return NULL;
}

static inline void flush(struct u_trace *ut, const struct u_trace_flush_params *params)
{
    /* A batch from an ended context is discarded. The context may have been initialised again. */
    if (UT_UNLIKELY(!queue_of(ut)))
        u_trace_fini(ut);
    struct ut_queue *queue = queue_of(ut);
    if (UT_UNLIKELY(!queue)) {
        if (params->free_data && ut->utctx && ut->utctx->ut_delete_flush_data)
            ut->utctx->ut_delete_flush_data(ut->utctx, params->flush_data);
        return;
    }
    bool free_data = params->free_data && queue->config.driver.delete_flush_data;
    bool truncated = ut->ut_truncated;
    struct ut_batch *batch = ut->ut_batch;
    ut->ut_batch = NULL;
    ut->ut_truncated = false;
    if (UT_UNLIKELY(!batch || !batch->count) &&
        !(batch = batch_for_empty_flush(queue, batch, free_data))) {
        if (truncated)
            ut_backlog_note_dropped(&queue->backlog);
        if (free_data)
            wait_and_delete_flush_data(queue, params->flush_data);
        return;
    }

    batch->flush_data = params->flush_data;
    batch->free_data = free_data;
    batch->truncated = truncated;
    batch->watch_if_empty = params->watch_if_empty;
    batch->frame_nr = params->has_frame_nr ? params->frame_nr : (uint32_t)U_TRACE_FRAME_UNKNOWN;
    batch->submission_id = params->submission_id;
    batch->name_offset =
        params->command_buffer ? store_name(queue, batch, params->command_buffer) : UT_NO_NAME;
    batch->submit_ns = params->submit_ns;
    batch->submit_is_exact = params->submit_ns != 0;
    if (batch->submit_is_exact)
        batch->earliest_ns = params->submit_ns;
    else if (u_trace_enabled_types(ut->utctx) & U_TRACE_TYPE_PERFETTO)
        batch->submit_ns = ut_boot_ns();
    ut_backlog_add(&queue->backlog, batch);
}

void u_trace_flush(struct u_trace *ut, void *flush_data, uint32_t frame_nr, bool free_data)
{
    flush(ut, &(struct u_trace_flush_params){.flush_data = flush_data,
                                             .free_data = free_data,
                                             .has_frame_nr = true,
                                             .frame_nr = frame_nr});
}

void u_trace_flush_sized(struct u_trace *ut, const struct u_trace_flush_params *params,
                         size_t params_size)
{
    struct u_trace_flush_params known = {0};
    memcpy(&known, params, UT_MIN(params_size, sizeof(known)));
    flush(ut, &known);
}

uint32_t u_trace_next_submission_id(void)
{
    static atomic_uint count;
    const uint32_t first = ut_copy_number() * UT_SUBMISSION_IDS_PER_COPY + 1;
    uint32_t id;
    do
        id = first + atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
    while (!id);
    return id;
}
