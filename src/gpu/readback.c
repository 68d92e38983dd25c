#include "gpu/readback.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/gpu_events.h"
#include "gpu/calibration.h"
#include "gpu/consumers.h"

/* Each function here that releases the lock returns false if the queue was abandoned. */

/* Call unlocked. */
static uint64_t read_timestamp(struct ut_retirer *retirer, const struct ut_batch *batch,
                               size_t index)
{
    const struct ut_queue_config *config = retirer->config;
    const struct ut_gpu_event *event = &batch->events[index];
    if (UT_UNLIKELY(atomic_load_explicit(&retirer->abandoned, memory_order_relaxed)))
        return U_TRACE_NO_TIMESTAMP;
    return config->driver.read_ts(
        config->utctx, ut_slot_buffer(&batch->timestamps, event->timestamp),
        ut_slot_offset(&batch->timestamps, event->timestamp), event->tp->flags, batch->flush_data);
}

/* Call unlocked, for a batch whose times nobody wants. Without get_progress, reading is the only
 * way to learn that the GPU has finished with the buffers. Some drivers wait for the whole batch at
 * its first timestamp and others for each one, so reading the first and the last covers both. */
static void wait_for_last_timestamp(struct ut_retirer *retirer, const struct ut_batch *batch,
                                    uint32_t first_slot)
{
    size_t end = batch->count;
    while (end && !ut_event_has_timestamp(&batch->events[end - 1]))
        end--;
    if (!retirer->config->driver.get_progress && end &&
        batch->events[end - 1].timestamp != first_slot)
        read_timestamp(retirer, batch, end - 1);
}

/* Call unlocked. Returns whether it has filled in `times`, which is NULL if memory ran out. The
 * first read may wait for the GPU, and a recording may start meanwhile, so only after that read
 * does it decide whether anyone wants the rest. */
static bool read_times(struct ut_retirer *retirer, const struct ut_batch *batch, uint64_t *times,
                       bool has_outputs)
{
    uint32_t slot = UT_NO_SLOT;
    uint64_t time = U_TRACE_NO_TIMESTAMP;
    for (size_t i = 0; i < batch->count; i++) {
        const struct ut_gpu_event *event = &batch->events[i];
        if (ut_event_has_timestamp(event) && event->timestamp != slot) {
            bool is_first = slot == UT_NO_SLOT;
            atomic_store_explicit(&retirer->reading_event, is_first ? 0 : i, memory_order_relaxed);
            uint64_t value = read_timestamp(retirer, batch, i);
            time = value == U_TRACE_NO_TIMESTAMP ? time : value;
            if (is_first && !(times && (has_outputs || ut_anyone_is_consuming()))) {
                wait_for_last_timestamp(retirer, batch, event->timestamp);
                return false;
            }
            slot = event->timestamp;
        }
        if (times)
            times[i] = time;
    }
    return times != NULL;
}

/* The driver's mappings last only until its next callback, so the timeline gets copies. */
static bool copy_indirects(struct ut_retirer *retirer, const struct ut_batch *batch, char *copies)
{
    const struct ut_queue_config *config = retirer->config;
    const struct ut_slots *slots = &batch->indirects;
    const uint32_t size = config->driver.max_indirect_size_bytes;
    ut_retirer_unlock_to_call(retirer, "get_data");
    for (size_t i = 0; i < batch->count && !retirer->abandoned; i++) {
        uint32_t slot = ut_event_indirect(batch, &batch->events[i]);
        if (!batch->events[i].tp || slot == UT_NO_SLOT)
            continue;
        ut_retirer_increment(&retirer->step);
        const void *data = config->driver.get_data(config->utctx, ut_slot_buffer(slots, slot),
                                                   ut_slot_offset(slots, slot), size);
        char *copy = copies + (size_t)slot * slots->size_B;
        if (data && !retirer->abandoned)
            memcpy(copy, data, size);
        else
            memset(copy, 0, size);
    }
    return ut_retirer_lock(retirer);
}

/* Gives the events to a driver that has a Perfetto data source of its own. */
static bool call_perfetto_callbacks(struct ut_retirer *retirer, const struct ut_batch *batch,
                                    const struct ut_batch_results *results)
{
    ut_retirer_unlock_to_call(retirer, "a tracepoint's Perfetto callback");
    for (size_t i = 0; i < batch->count && !retirer->abandoned; i++) {
        const struct ut_gpu_event *event = &batch->events[i];
        const struct u_tracepoint *tp = event->tp;
        if (!tp || !tp->perfetto)
            continue;
        const void *indirect = ut_results_indirect(results, batch, event);
        if (!indirect && tp->indirect_sz) {
            char *zeros = ut_bytes_room(&retirer->zeros, tp->indirect_sz);
            if (!zeros) {
                UT_LOG_ONCE("out of memory: the driver's Perfetto output lacks events");
                continue;
            }
            indirect = memset(zeros, 0, tp->indirect_sz);
        }
        ut_retirer_increment(&retirer->step);
        tp->perfetto(retirer->config->driver.pctx, results->times[i], tp->tp_idx, batch->flush_data,
                     ut_event_payload(batch, event), indirect);
    }
    return ut_retirer_lock(retirer);
}

/* For a batch whose times have been read. `indirects` is room for its indirect slots, or NULL. */
static bool write_batch(struct ut_retirer *retirer, const struct ut_batch *batch, char *indirects)
{
    struct ut_batch_results results = {.times = retirer->times, .indirects = indirects};
    ut_timeline_measure(&retirer->timeline, batch, &results, ut_boot_ns());
    const bool calibrates = retirer->config->driver.calibrate && results.first_timed < batch->count;
    if ((calibrates && !ut_calibrate_if_due(retirer, &results.batch_times)) ||
        (indirects && !copy_indirects(retirer, batch, indirects)) ||
        (ut_driver_is_consuming() && !call_perfetto_callbacks(retirer, batch, &results)))
        return false;
    ut_timeline_write_batch(&retirer->timeline, batch, &results);
    return true;
}

bool ut_read_batch(struct ut_retirer *retirer, const struct ut_batch *batch)
{
    struct ut_timeline *timeline = &retirer->timeline;
    const struct u_trace_context_params *driver = &retirer->config->driver;
    bool has_room = UT_ARRAY_RESERVE(retirer->times, retirer->time_capacity, batch->count);
    char *indirects = NULL;
    if (batch->indirects.next && driver->get_data) {
        ut_bytes_clear(&retirer->indirects);
        indirects = ut_bytes_room(&retirer->indirects,
                                  (size_t)batch->indirects.next * batch->indirects.size_B);
        has_room &= indirects != NULL;
    }

    bool has_outputs = timeline->outputs.printer || timeline->outputs.ranges;
    if (has_outputs || ut_anyone_is_consuming() || !driver->get_progress) {
        ut_retirer_unlock(retirer, UT_PHASE_READING);
        bool has_times = read_times(retirer, batch, has_room ? retirer->times : NULL, has_outputs);
        if (!ut_retirer_lock(retirer))
            return false;
        if (has_times)
            return write_batch(retirer, batch, indirects);
    }

    /* No times were read: either nothing takes events now, or there was no memory for them. */
    if (has_room) {
        ut_timeline_end_open_ranges(timeline);
    } else {
        ut_capture_count_dropped(ut_batch_count_dropped(batch, 0, batch->count));
        ut_timeline_count_dropped(timeline, 0);
    }
    return true;
}
