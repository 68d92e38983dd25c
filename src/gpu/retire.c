#include "gpu/retire.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/gpu_events.h"
#include "gpu/consumers.h"
#include "gpu/hang.h"

#define CALIBRATION_INTERVAL_NS (10 * UT_NS_PER_MS)
#define RATE_SAMPLES 4
#define FIRST_RATE_PAUSE_NS (5 * UT_NS_PER_MS)
#define FLOOD_BATCHES 1024
#define FLOOD_PERIOD_NS (20 * UT_NS_PER_MS)
#define MIN_POLL_PAUSE_NS (UT_NS_PER_MS / 20)
#define MAX_POLL_PAUSE_NS (20 * UT_NS_PER_MS)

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

/* Appends the batches that have been handed over to `batches`. */
static void take_from_backlog(struct ut_retirer *retirer)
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
    take_from_backlog(retirer);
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

/* The retiring thread brackets every callback with unlock_in_phase() and lock_retirer(). */
static void unlock_in_phase(struct ut_retirer *retirer, enum ut_phase phase)
{
    retirer->phase = phase;
    pthread_mutex_unlock(&retirer->lock);
}

/* Returns false if the queue was abandoned meanwhile. The timeline may then be closed. */
static bool lock_retirer(struct ut_retirer *retirer)
{
    pthread_mutex_lock(&retirer->lock);
    retirer->phase = UT_PHASE_LOCKED;
    return !retirer->abandoned;
}

/* Only the retiring thread writes these counters, so it needs no atomic addition. */
static void increment(atomic_uint *counter)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

static void unlock_to_call(struct ut_retirer *retirer, const char *callback)
{
    retirer->callback = callback;
    increment(&retirer->step);
    unlock_in_phase(retirer, UT_PHASE_CALLING);
}

/* Reporting hangs. */

static void report_hang(struct ut_retirer *retirer, const struct ut_hang_position *position,
                        const char *stuck_callback, uint64_t waited_ns)
{
    if (retirer->hang_reported)
        return;
    retirer->hang_reported = true;
    char detail[160];
    uint64_t ms = waited_ns / UT_NS_PER_MS;
    snprintf(detail, sizeof(detail), ": %s has not %s after %" PRIu64 ".%02u s%s",
             stuck_callback ? stuck_callback : "work", stuck_callback ? "returned" : "finished",
             ms / 1000, (unsigned)(ms % 1000 / 10),
             retirer->exiting ? ", and the program is exiting" : "");
    ut_hang_report(&retirer->timeline, position, stuck_callback ? "GPU driver stuck" : "GPU hang",
                   detail);
}

void ut_retirer_report_stuck(struct ut_retirer *retirer, uint64_t waited_ns)
{
    const struct ut_batch *batch = retirer->batches;
    struct ut_hang_position position = {batch, batch, retirer->reading_event};
    if (retirer->phase == UT_PHASE_READING) {
        report_hang(retirer, &position, NULL, waited_ns);
    } else if (retirer->phase == UT_PHASE_POLLING) {
        report_hang(retirer, &position, "get_progress", waited_ns);
    } else if (retirer->phase == UT_PHASE_CALLING) {
        position.events_reached = batch->count;
        report_hang(retirer, &position, retirer->callback, waited_ns);
    } else if (retirer->phase == UT_PHASE_DELETING) {
        /* The batch that is being deleted has left the list, and may have been freed. */
        report_hang(retirer, NULL, "delete_buffer or delete_flush_data", waited_ns);
    }
}

static bool has_timestamp(const struct ut_gpu_event *event)
{
    return event->tp && event->timestamp != UT_NO_SLOT;
}

/* Call unlocked. `timestamps` is NULL to ask about the whole batch. */
static enum u_trace_progress get_progress(struct ut_retirer *retirer, const struct ut_batch *batch,
                                          void *timestamps, uint64_t offset_B)
{
    const struct ut_queue_config *config = retirer->config;
    increment(&retirer->poll_count);
    if (retirer->abandoned)
        return U_TRACE_PROGRESS_PENDING;
    return config->driver.get_progress(config->utctx, timestamps, offset_B, batch->flush_data);
}

/* Call unlocked. Returns how many of the batch's events the GPU is known to have passed. */
static size_t count_reached(struct ut_retirer *retirer, const struct ut_batch *batch)
{
    size_t reached = 0;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t slot = batch->events[i].timestamp;
        if (!has_timestamp(&batch->events[i]))
            continue;
        if (get_progress(retirer, batch, ut_slot_buffer(&batch->timestamps, slot),
                         ut_slot_offset(&batch->timestamps, slot)) != U_TRACE_PROGRESS_DONE)
            return reached;
        reached = i + 1;
    }
    return batch->count;
}

/* Asks the driver where the GPU has stopped. The batches of one submit share their flush data and
 * are pending together, so that may be in a later batch. Returns false if the queue was abandoned.
 */
static bool find_hang_position(struct ut_retirer *retirer, struct ut_hang_position *position)
{
    take_from_backlog(retirer);
    position->oldest = position->batch = retirer->batches;
    for (;; position->batch = position->batch->next) {
        const struct ut_batch *batch = position->batch;
        unlock_in_phase(retirer, UT_PHASE_POLLING);
        position->events_reached = count_reached(retirer, batch);
        if (!lock_retirer(retirer))
            return false;
        if (position->events_reached < batch->count || !batch->next || !batch->next->count ||
            batch->next->flush_data != batch->flush_data)
            return true;
    }
}

/* Waiting for the GPU. */

/* Returns U_TRACE_PROGRESS_PENDING if it may not wait any longer, or the queue was abandoned. */
static enum u_trace_progress poll_batch(struct ut_retirer *retirer, const struct ut_batch *batch,
                                        bool may_wait)
{
    for (uint64_t pause_ns = 0;;) {
        unlock_in_phase(retirer, UT_PHASE_POLLING);
        if (pause_ns)
            nanosleep(&(struct timespec){.tv_nsec = (long)pause_ns}, NULL);
        enum u_trace_progress progress = get_progress(retirer, batch, NULL, 0);
        if (!lock_retirer(retirer))
            return U_TRACE_PROGRESS_PENDING;
        if (progress != U_TRACE_PROGRESS_PENDING)
            return progress;

        uint64_t now = ut_clock_ns(CLOCK_MONOTONIC);
        if (!retirer->pending_since_ns)
            retirer->pending_since_ns = now;
        uint64_t waited_ns = now - retirer->pending_since_ns;
        bool drop = retirer->drop_pending;
        if ((drop || waited_ns >= retirer->config->hang_timeout_ns) && !retirer->hang_reported) {
            struct ut_hang_position position;
            if (!find_hang_position(retirer, &position))
                return U_TRACE_PROGRESS_PENDING;
            report_hang(retirer, &position, NULL, waited_ns);
        }
        if (drop)
            return U_TRACE_PROGRESS_DISCARD;
        if (!may_wait)
            return U_TRACE_PROGRESS_PENDING;

        /* The pause grows with the wait, so the end is noticed at most an eighth late. */
        pause_ns = UT_MIN(UT_MAX(waited_ns / 8, MIN_POLL_PAUSE_NS), MAX_POLL_PAUSE_NS);
    }
}

/* Reading a finished batch. Each function that unlocks returns false if the queue was abandoned. */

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
    while (end && !has_timestamp(&batch->events[end - 1]))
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
        if (has_timestamp(event) && event->timestamp != slot) {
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

/* Call unlocked. */
static bool take_sample(struct ut_retirer *retirer, struct ut_clock_sample *sample)
{
    const struct ut_queue_config *config = retirer->config;
    struct u_trace_calibration reading = {.cpu_clock = CLOCK_MONOTONIC};
    const uint64_t before_ns = ut_boot_ns();
    if (retirer->abandoned || !config->driver.calibrate(config->utctx, &reading))
        return false;
    /* The driver reads two clocks, and the thread may have been preempted between them. */
    sample->error_ns = ut_boot_ns() - before_ns;
    sample->gpu_ns = reading.gpu_ns;
    sample->boot_ns = reading.cpu_ns + (uint64_t)ut_clock_offset_to_boot(reading.cpu_clock);
    return true;
}

/* Call unlocked, once for each queue. Measures the clock's rate as ut_rate_of_samples() gives it.
 * The pauses differ, so a clock that stops while the GPU is idle cannot pass for a slow one. */
static double measure_rate(struct ut_retirer *retirer, const struct ut_clock_sample *first)
{
    struct ut_clock_sample samples[RATE_SAMPLES] = {*first};
    bool precise = first->error_ns < FIRST_RATE_PAUSE_NS / 10;
    for (size_t i = 1; i < RATE_SAMPLES; i++) {
        nanosleep(&(struct timespec){.tv_nsec = FIRST_RATE_PAUSE_NS << (i - 1)}, NULL);
        /* Assume the stated period if a sample fails, or as soon as one interval agrees with it. */
        if (!take_sample(retirer, &samples[i]) ||
            ut_rates_agree(ut_rate_of_samples(&samples[i - 1], 2), 1, UT_RATE_TOLERANCE))
            return 1;
        precise &= samples[i].error_ns < FIRST_RATE_PAUSE_NS / 10;
    }
    /* Imprecise samples may disagree though the clock is even. */
    double rate = ut_rate_of_samples(samples, RATE_SAMPLES);
    return rate == 0 && !precise ? 1 : rate;
}

static bool calibrate(struct ut_retirer *retirer, const struct ut_batch_times *times)
{
    struct ut_gpu_clock *clock = &retirer->timeline.clock;
    if (times->retire_ns < retirer->calibrated_ns + CALIBRATION_INTERVAL_NS &&
        !ut_gpu_clock_is_stale(clock, times))
        return true;
    retirer->calibrated_ns = times->retire_ns;
    const bool is_first = !clock->calibrated;

    struct ut_clock_sample sample;
    unlock_to_call(retirer, "calibrate");
    const bool valid = take_sample(retirer, &sample);
    const double rate = valid && is_first ? measure_rate(retirer, &sample) : 1;
    if (!lock_retirer(retirer))
        return false;
    if (valid)
        ut_gpu_clock_calibrate(clock, &sample);
    if (valid && is_first)
        ut_gpu_clock_set_calibrated_rate(clock, rate, ut_boot_ns());
    return true;
}

/* The driver's mappings last only until its next callback, so the timeline gets copies. */
static bool copy_indirects(struct ut_retirer *retirer, const struct ut_batch *batch, char *copies)
{
    const struct ut_queue_config *config = retirer->config;
    const struct ut_slots *slots = &batch->indirects;
    const uint32_t size = config->driver.max_indirect_size_bytes;
    unlock_to_call(retirer, "get_data");
    for (size_t i = 0; i < batch->count && !retirer->abandoned; i++) {
        uint32_t slot = ut_event_indirect(batch, &batch->events[i]);
        if (!batch->events[i].tp || slot == UT_NO_SLOT)
            continue;
        increment(&retirer->step);
        const void *data = config->driver.get_data(config->utctx, ut_slot_buffer(slots, slot),
                                                   ut_slot_offset(slots, slot), size);
        char *copy = copies + (size_t)slot * slots->size_B;
        if (data && !retirer->abandoned)
            memcpy(copy, data, size);
        else
            memset(copy, 0, size);
    }
    return lock_retirer(retirer);
}

/* Gives the events to a driver that has a Perfetto data source of its own. */
static bool call_perfetto_callbacks(struct ut_retirer *retirer, const struct ut_batch *batch,
                                    const struct ut_batch_results *results)
{
    unlock_to_call(retirer, "a tracepoint's Perfetto callback");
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
        increment(&retirer->step);
        tp->perfetto(retirer->config->driver.pctx, results->times[i], tp->tp_idx, batch->flush_data,
                     ut_event_payload(batch, event), indirect);
    }
    return lock_retirer(retirer);
}

/* For a batch whose times have been read. `indirects` is room for its indirect slots, or NULL. */
static bool write_batch(struct ut_retirer *retirer, const struct ut_batch *batch, char *indirects)
{
    struct ut_batch_results results = {.times = retirer->times, .indirects = indirects};
    ut_timeline_measure(&retirer->timeline, batch, &results, ut_boot_ns());
    const bool calibrates = retirer->config->driver.calibrate && results.first_timed < batch->count;
    if ((calibrates && !calibrate(retirer, &results.batch_times)) ||
        (indirects && !copy_indirects(retirer, batch, indirects)) ||
        (ut_driver_is_consuming() && !call_perfetto_callbacks(retirer, batch, &results)))
        return false;
    ut_timeline_write_batch(&retirer->timeline, batch, &results);
    return true;
}

static bool read_batch(struct ut_retirer *retirer, const struct ut_batch *batch)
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
        unlock_in_phase(retirer, UT_PHASE_READING);
        bool has_times = read_times(retirer, batch, has_room ? retirer->times : NULL, has_outputs);
        if (!lock_retirer(retirer))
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

/* For a batch that has no results. */
static bool drop_batch(struct ut_retirer *retirer, const struct ut_batch *batch,
                       enum u_trace_progress progress)
{
    if (progress != U_TRACE_PROGRESS_DEVICE_LOST) {
        if (!retirer->drop_pending)
            UT_LOG_ONCE("GPU events are being dropped: their work has left no results");
    } else if (!retirer->device_loss_reported) {
        retirer->device_loss_reported = true;
        struct ut_hang_position position;
        if (!find_hang_position(retirer, &position))
            return false;
        ut_hang_report(&retirer->timeline, &position, "GPU device lost", "");
    }
    ut_timeline_count_dropped(&retirer->timeline, ut_batch_count_dropped(batch, 0, batch->count));
    return true;
}

/* Giving a batch back. */

/* Reading the batch has left its cache lines shared between this core and the program's, and the
 * program's next store to each would stall until our copy was invalidated. Writing to them makes
 * them exclusive to this core, and the program's prefetch then moves them over in good time. */
static void unshare_cache_lines(void *memory, size_t size)
{
    for (size_t offset = 0; offset < size; offset += UT_CACHE_LINE)
        ((volatile char *)memory)[offset] = 0;
}

/* When batches come every few microseconds, deleting their buffers here while the program creates
 * others makes both threads fight for the driver's allocator: its lock and its cache lines cost
 * several times as much as all of recording. So in such a flood, the program's thread deletes a
 * batch's old buffers when it next uses the batch. A driver whose buffers are costly to create or
 * delete never reaches that rate. */
static bool should_defer_deletion(struct ut_retirer *retirer)
{
    if (!retirer->config->may_defer_deletion)
        return false;
    if (++retirer->retired_since_check == FLOOD_BATCHES) {
        const uint64_t now = ut_clock_ns(CLOCK_MONOTONIC);
        retirer->is_flooded = now - retirer->rate_checked_ns < FLOOD_PERIOD_NS;
        retirer->has_deferred |= retirer->is_flooded;
        retirer->rate_checked_ns = now;
        retirer->retired_since_check = 0;
    }
    return retirer->is_flooded;
}

void ut_retirer_delete_deferred(struct ut_retirer *retirer)
{
    if (!retirer->has_deferred)
        return;
    retirer->is_flooded = retirer->has_deferred = false;
    if (lock_retirer(retirer)) {
        increment(&retirer->step);
        unlock_in_phase(retirer, UT_PHASE_DELETING);
        ut_pool_clear(retirer->pool, &retirer->abandoned);
        lock_retirer(retirer);
        retirer->hang_reported = false;
    }
    unlock_in_phase(retirer, UT_PHASE_IDLE);
}

/* Call unlocked. */
static void release_batch(struct ut_retirer *retirer, struct ut_batch *batch, bool gpu_is_done)
{
    /* Another thread may take the batch as soon as it is in the pool. */
    void *flush_data = batch->flush_data;
    bool free_data = batch->free_data;
    size_t backlog_size = batch->backlog_size;

    /* A hung GPU may still write to the buffers. At fini they are deleted all the same, since the
     * driver is destroying the queue and expects them back. */
    bool may_delete = gpu_is_done || !retirer->exiting;
    if (may_delete) {
        unshare_cache_lines(batch->events, batch->count * sizeof(batch->events[0]));
        unshare_cache_lines(batch->payloads.data, batch->payloads.size);
        ut_pool_return_in_group(retirer->pool, &retirer->retired, batch, &retirer->abandoned);
    } else {
        batch->next = retirer->still_on_gpu;
        retirer->still_on_gpu = batch;
    }
    ut_backlog_count_retired(retirer->backlog, backlog_size);
    if (may_delete && free_data && !retirer->abandoned)
        retirer->config->driver.delete_flush_data(retirer->config->utctx, flush_data);
}

static void switch_outputs(struct ut_timeline *timeline, struct ut_batch *batch)
{
    ut_outputs_close(&timeline->outputs);
    timeline->outputs = *batch->new_outputs;
    free(batch->new_outputs);
    batch->new_outputs = NULL;
}

/* Returns false if the batch has to wait for a later call, or the queue was abandoned. */
static bool retire_oldest(struct ut_retirer *retirer, enum ut_retire_mode mode)
{
    struct ut_timeline *timeline = &retirer->timeline;
    struct ut_batch *batch = retirer->batches;
    const bool on_gpu = batch->count || batch->watch_if_empty;
    if (on_gpu && mode == UT_RETIRE_EMPTY)
        return false;
    ut_timeline_apply_eof(timeline, batch->eof_count);
    increment(&retirer->step);
    atomic_store_explicit(&retirer->reading_event, 0, memory_order_relaxed);

    enum u_trace_progress progress = U_TRACE_PROGRESS_DONE;
    if (on_gpu && retirer->config->driver.get_progress)
        progress = poll_batch(retirer, batch, mode == UT_RETIRE_ALL);
    if (progress == U_TRACE_PROGRESS_PENDING)
        return false;
    const bool finished = progress == U_TRACE_PROGRESS_DONE;

    if (batch->follows_dropped)
        ut_timeline_count_dropped(timeline, 0);
    if (batch->count)
        ut_timeline_begin_batch(timeline, batch);
    else if (retirer->config->empty_batches_print && !batch->new_outputs)
        ut_timeline_write_empty_batch(timeline, batch);
    if (!finished && !drop_batch(retirer, batch, progress))
        return false;
    if (finished && batch->count && !read_batch(retirer, batch))
        return false;
    if (batch->truncated)
        ut_timeline_count_dropped(timeline, 0);
    if (batch->new_outputs)
        switch_outputs(timeline, batch);

    if (retirer->hang_reported && finished)
        ut_log("the work on queue \"%s\" has finished after all", ut_timeline_name(timeline));
    /* The batches that are dropped behind a hung one share its report. */
    const bool shares_report = retirer->hang_reported && !finished && retirer->drop_pending;
    retirer->hang_reported = shares_report;
    retirer->pending_since_ns = 0;
    retirer->batches = batch->next;
    increment(&retirer->step);

    batch->has_stale_buffers = mode == UT_RETIRE_ALL && finished && should_defer_deletion(retirer);
    unlock_in_phase(retirer, UT_PHASE_DELETING);
    release_batch(retirer, batch, finished);
    const bool goes_on = lock_retirer(retirer);
    retirer->hang_reported = shares_report; /* a slow deletion says nothing about the next batch */
    return goes_on;
}

bool ut_retire_batches(struct ut_retirer *retirer, enum ut_retire_mode mode)
{
    struct ut_timeline *timeline = &retirer->timeline;
    struct ut_backlog *backlog = retirer->backlog;
    /* The program hands over before it counts an `eof`. With the count read first, every batch of
     * the frames that it covers is among those taken below. */
    uint32_t eof_count = backlog->eof_count;
    bool had_batches = false;
    if (lock_retirer(retirer)) {
        take_from_backlog(retirer);
        had_batches = retirer->batches != NULL;
        while (retirer->batches && retire_oldest(retirer, mode))
            continue;
        if (!retirer->abandoned)
            ut_pool_return_group(retirer->pool, &retirer->retired);
        if (!retirer->batches && !retirer->abandoned)
            ut_timeline_apply_eof(timeline, eof_count);
        /* Storing an unchanged value would still take the cache line from the program. */
        if (backlog->frame_is_open != timeline->in_frame)
            backlog->frame_is_open = timeline->in_frame;
        if (timeline->outputs.printer)
            ut_printer_flush(timeline->outputs.printer);
    }
    unlock_in_phase(retirer, UT_PHASE_IDLE);
    return had_batches;
}

void ut_retirer_abandon(struct ut_retirer *retirer)
{
    retirer->abandoned = true;
    take_from_backlog(retirer);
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
