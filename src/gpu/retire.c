#include "gpu/retire.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "capture/gpu_events.h"
#include "gpu/hang.h"
#include "gpu/registry.h"

#define CALIBRATION_INTERVAL_NS (10 * UT_NS_PER_MS)
#define MIN_POLL_PAUSE_NS (UT_NS_PER_MS / 20)
#define MAX_POLL_PAUSE_NS (20 * UT_NS_PER_MS)

/* The driver may block, so the worker lets go of its lock for others to look in. */
static void enter_driver(struct ut_worker *worker, enum ut_phase phase)
{
    worker->phase = phase;
    pthread_mutex_unlock(&worker->lock);
}

/* False where the queue was abandoned meanwhile. */
static bool leave_driver(struct ut_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->phase = UT_WORKING;
    return !worker->abandoned;
}

void ut_retire_collect(struct ut_queue *queue)
{
    struct ut_batch **end = &queue->worker.pending;
    while (*end)
        end = &(*end)->next;
    *end = ut_queue_take_handed(queue);
}

/* Returns how long the batch has been pending. */
static uint64_t watch_pending(struct ut_queue *queue)
{
    struct ut_worker *worker = &queue->worker;
    uint64_t now = ut_clock_ns(CLOCK_MONOTONIC);
    if (!worker->polled_since_ns)
        worker->polled_since_ns = now;
    uint64_t waited_ns = now - worker->polled_since_ns;
    if (waited_ns >= queue->hang_ns || worker->giving_up)
        ut_hang_report(queue, UT_POLLING, waited_ns);
    return waited_ns;
}

static enum u_trace_progress poll_batch(struct ut_queue *queue, const struct ut_batch *batch,
                                        bool may_wait)
{
    struct ut_worker *worker = &queue->worker;
    for (uint64_t pause_ns = 0;;) {
        enter_driver(worker, UT_POLLING);
        if (pause_ns)
            ut_futex_wait(&queue->sleep, UT_AWAKE, pause_ns);
        enum u_trace_progress progress = U_TRACE_PROGRESS_PENDING;
        if (!worker->abandoned)
            progress = queue->driver.get_progress(queue->utctx, NULL, 0, batch->flush_data);
        if (!leave_driver(worker))
            return U_TRACE_PROGRESS_PENDING;
        if (progress != U_TRACE_PROGRESS_PENDING)
            return progress;

        /* The pause adds at most an eighth to the time that the batch seems to take. */
        pause_ns = watch_pending(queue) / 8;
        pause_ns = UT_MIN(UT_MAX(pause_ns, MIN_POLL_PAUSE_NS), MAX_POLL_PAUSE_NS);
        if (worker->giving_up)
            return U_TRACE_PROGRESS_DISCARD;
        if (!may_wait)
            return U_TRACE_PROGRESS_PENDING;
    }
}

static bool is_readable(const struct ut_gpu_event *event)
{
    return event->tp && event->timestamp != UT_NO_SLOT;
}

static uint64_t read_timestamp(struct ut_queue *queue, const struct ut_batch *batch, size_t index)
{
    const struct ut_gpu_event *event = &batch->events[index];
    if (UT_UNLIKELY(atomic_load_explicit(&queue->worker.abandoned, memory_order_relaxed)))
        return U_TRACE_NO_TIMESTAMP;
    return queue->driver.read_ts(queue->utctx, ut_slot_buffer(&batch->timestamps, event->timestamp),
                                 ut_slot_offset(&batch->timestamps, event->timestamp),
                                 event->tp->flags, batch->flush_data);
}

/* Reading is the only way to learn that the GPU is done with the buffers. Some drivers wait at the
 * first timestamp and others at each, so the first and the last will do. */
static void await_last(struct ut_queue *queue, const struct ut_batch *batch, uint32_t slot_read)
{
    size_t end = batch->count;
    while (end && !is_readable(&batch->events[end - 1]))
        end--;
    if (!queue->driver.get_progress && end && batch->events[end - 1].timestamp != slot_read)
        read_timestamp(queue, batch, end - 1);
}

/* Fills in `times`, if that is not NULL and somebody listens once the first has come. */
static bool read_times(struct ut_queue *queue, const struct ut_batch *batch, uint64_t *times,
                       bool has_outputs)
{
    uint32_t slot = UT_NO_SLOT;
    uint64_t time = U_TRACE_NO_TIMESTAMP;
    for (size_t i = 0; i < batch->count; i++) {
        const struct ut_gpu_event *event = &batch->events[i];
        if (is_readable(event) && event->timestamp != slot) {
            atomic_store_explicit(&queue->worker.events_read, slot == UT_NO_SLOT ? 0 : i,
                                  memory_order_relaxed);
            uint64_t value = read_timestamp(queue, batch, i);
            time = value == U_TRACE_NO_TIMESTAMP ? time : value;
            if (slot == UT_NO_SLOT && !(times && (has_outputs || ut_registry_recording()))) {
                await_last(queue, batch, event->timestamp);
                return false;
            }
            slot = event->timestamp;
        }
        if (times)
            times[i] = time;
    }
    return times != NULL;
}

static void calibrate(struct ut_queue *queue, uint64_t now)
{
    struct ut_worker *worker = &queue->worker;
    if (!queue->driver.calibrate || now - worker->calibrated_ns < CALIBRATION_INTERVAL_NS)
        return;
    worker->calibrated_ns = now;
    struct u_trace_calibration sample = {.cpu_clock = CLOCK_MONOTONIC};
    if (queue->driver.calibrate(queue->utctx, &sample))
        ut_gpu_clock_calibrate(&worker->timeline.clock, &sample);
}

static void drop_events(struct ut_queue *queue, const struct ut_batch *batch,
                        enum u_trace_progress progress)
{
    if (progress == U_TRACE_PROGRESS_DEVICE_LOST)
        ut_hang_report_device_lost(queue);
    else if (!queue->worker.giving_up)
        UT_LOG_ONCE("GPU events are being dropped: their work has left no results");
    ut_timeline_lose(queue, ut_batch_count_losses(batch, 0, batch->count));
}

/* False where the queue was abandoned. */
static bool read_batch(struct ut_queue *queue, const struct ut_batch *batch)
{
    struct ut_worker *worker = &queue->worker;
    const struct ut_outputs *outputs = &worker->timeline.outputs;
    bool has_outputs = outputs->printer || outputs->ranges;
    bool has_room = UT_ARRAY_RESERVE(worker->times, worker->time_capacity, batch->count);
    bool was_read = false;
    if (has_outputs || ut_registry_recording() || !queue->driver.get_progress) {
        enter_driver(worker, UT_READING);
        was_read = read_times(queue, batch, has_room ? worker->times : NULL, has_outputs);
        if (!leave_driver(worker))
            return false;
    }

    if (was_read) {
        uint64_t now = ut_boot_ns();
        calibrate(queue, now);
        ut_timeline_write_batch(queue, batch, worker->times, now);
    } else if (has_room) {
        ut_timeline_break(queue);
    } else {
        ut_capture_count_dropped(ut_batch_count_losses(batch, 0, batch->count));
        ut_timeline_lose(queue, 0);
    }
    return true;
}

/* A line that two cores have read stalls the next store to it, and no prefetch prevents that. One
 * that this core has written is handed over by the program's ordinary read-ahead. */
static void unshare_lines(void *memory, size_t size)
{
    for (size_t offset = 0; offset < size; offset += UT_CACHE_LINE)
        ((volatile char *)memory)[offset] = 0;
}

static void release(struct ut_queue *queue, struct ut_batch *batch, bool gpu_is_done)
{
    void *flush_data = batch->flush_data;
    bool free_data = batch->free_data;
    size_t retired = atomic_load_explicit(&queue->retired_bytes, memory_order_relaxed);
    retired += batch->weight;
    bool may_delete = gpu_is_done || !queue->worker.exiting;
    if (may_delete) {
        unshare_lines(batch->events, batch->count * sizeof(batch->events[0]));
        unshare_lines(batch->payloads.data, batch->payloads.size);
        ut_queue_return_batch(queue, batch);
    } else {
        batch->next = queue->worker.left_to_gpu;
        queue->worker.left_to_gpu = batch;
    }
    /* Release: whoever sees this knows that the batch needs its flush data no more. */
    atomic_store_explicit(&queue->retired_bytes, retired, memory_order_release);
    if (may_delete && free_data && !queue->worker.abandoned)
        queue->driver.delete_flush_data(queue->utctx, flush_data);
}

static void switch_outputs(struct ut_queue *queue, struct ut_batch *batch)
{
    struct ut_outputs *outputs = &queue->worker.timeline.outputs;
    ut_outputs_close(outputs);
    *outputs = *batch->new_outputs;
    free(batch->new_outputs);
    batch->new_outputs = NULL;
}

/* False where the batch stays pending, or the queue was abandoned. */
static bool retire_first(struct ut_queue *queue, bool may_wait)
{
    struct ut_worker *worker = &queue->worker;
    struct ut_batch *batch = worker->pending;
    const bool on_gpu = batch->count || batch->watched;
    if (on_gpu && !may_wait && !worker->cannot_start)
        return false;
    ut_timeline_reach_eof(queue, batch->eof_count);
    worker->step++;
    atomic_store_explicit(&worker->events_read, 0, memory_order_relaxed);
    enum u_trace_progress progress = U_TRACE_PROGRESS_DONE;
    if (on_gpu && queue->driver.get_progress)
        progress = poll_batch(queue, batch, may_wait);
    if (progress == U_TRACE_PROGRESS_PENDING)
        return false;

    if (batch->count)
        ut_timeline_begin_batch(queue, batch);
    if (progress != U_TRACE_PROGRESS_DONE)
        drop_events(queue, batch, progress);
    else if (batch->count && !read_batch(queue, batch))
        return false;
    if (batch->truncated)
        ut_timeline_lose(queue, 0);
    if (batch->new_outputs)
        switch_outputs(queue, batch);
    if (worker->hang_reported && progress == U_TRACE_PROGRESS_DONE)
        ut_log("the work on queue \"%s\" has finished after all", ut_timeline_name(queue));

    worker->pending = batch->next;
    worker->hang_reported &= worker->giving_up && progress != U_TRACE_PROGRESS_DONE;
    worker->polled_since_ns = 0;
    worker->step++;
    enter_driver(worker, UT_DELETING);
    release(queue, batch, progress == U_TRACE_PROGRESS_DONE);
    return leave_driver(worker);
}

bool ut_retire_handed(struct ut_queue *queue, bool may_wait)
{
    struct ut_worker *worker = &queue->worker;
    /* Read first: each batch from before that `eof` has then been handed over. */
    uint32_t eof_count = queue->eof_count;
    bool had_work = false;
    if (leave_driver(worker)) {
        ut_retire_collect(queue);
        had_work = worker->pending != NULL;
        while (worker->pending && retire_first(queue, may_wait))
            continue;
        if (!worker->pending && !worker->abandoned)
            ut_timeline_reach_eof(queue, eof_count);
        if (queue->frame_is_open != worker->timeline.in_frame)
            queue->frame_is_open = worker->timeline.in_frame;
        if (worker->timeline.outputs.printer)
            ut_printer_flush(worker->timeline.outputs.printer);
    }
    enter_driver(worker, UT_RESTING);
    return had_work;
}
