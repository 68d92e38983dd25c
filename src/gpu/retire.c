#include "gpu/retire.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "gpu/progress.h"
#include "gpu/readback.h"

#define FLOOD_BATCHES 1024
#define FLOOD_PERIOD_NS (20 * UT_NS_PER_MS)

/* For a batch that has no results. Returns false if the queue was abandoned. */
static bool drop_batch(struct ut_retirer *retirer, const struct ut_batch *batch,
                       enum u_trace_progress progress)
{
    if (progress == U_TRACE_PROGRESS_DEVICE_LOST) {
        if (!ut_report_device_loss(retirer))
            return false;
    } else if (!retirer->drop_pending) {
        UT_LOG_ONCE("GPU events are being dropped: their work has left no results");
    }
    ut_timeline_count_dropped(&retirer->timeline, ut_batch_count_dropped(batch, 0, batch->count));
    return true;
}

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
    if (ut_retirer_lock(retirer)) {
        ut_retirer_increment(&retirer->step);
        ut_retirer_unlock(retirer, UT_PHASE_DELETING);
        ut_pool_clear(retirer->pool, &retirer->abandoned);
        ut_retirer_lock(retirer);
        retirer->hang_reported = false;
    }
    ut_retirer_unlock(retirer, UT_PHASE_IDLE);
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
    ut_retirer_increment(&retirer->step);
    atomic_store_explicit(&retirer->reading_event, 0, memory_order_relaxed);

    enum u_trace_progress progress = U_TRACE_PROGRESS_DONE;
    if (on_gpu && retirer->config->driver.get_progress)
        progress = ut_wait_for_batch(retirer, batch, mode == UT_RETIRE_ALL);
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
    if (finished && batch->count && !ut_read_batch(retirer, batch))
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
    ut_retirer_increment(&retirer->step);

    batch->has_stale_buffers = mode == UT_RETIRE_ALL && finished && should_defer_deletion(retirer);
    ut_retirer_unlock(retirer, UT_PHASE_DELETING);
    release_batch(retirer, batch, finished);
    const bool goes_on = ut_retirer_lock(retirer);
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
    if (ut_retirer_lock(retirer)) {
        ut_retirer_take_backlog(retirer);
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
    ut_retirer_unlock(retirer, UT_PHASE_IDLE);
    return had_batches;
}
