#include "gpu/progress.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "gpu/hang.h"

#define MIN_POLL_PAUSE_NS (UT_NS_PER_MS / 20)
#define MAX_POLL_PAUSE_NS (20 * UT_NS_PER_MS)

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

void ut_report_stuck_retirer(struct ut_retirer *retirer, uint64_t waited_ns)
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

/* Call unlocked. `timestamps` is NULL to ask about the whole batch. */
static enum u_trace_progress get_progress(struct ut_retirer *retirer, const struct ut_batch *batch,
                                          void *timestamps, uint64_t offset_B)
{
    const struct ut_queue_config *config = retirer->config;
    ut_retirer_increment(&retirer->poll_count);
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
        if (!ut_event_has_timestamp(&batch->events[i]))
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
    ut_retirer_take_backlog(retirer);
    position->oldest = position->batch = retirer->batches;
    for (;; position->batch = position->batch->next) {
        const struct ut_batch *batch = position->batch;
        ut_retirer_unlock(retirer, UT_PHASE_POLLING);
        position->events_reached = count_reached(retirer, batch);
        if (!ut_retirer_lock(retirer))
            return false;
        if (position->events_reached < batch->count || !batch->next || !batch->next->count ||
            batch->next->flush_data != batch->flush_data)
            return true;
    }
}

enum u_trace_progress ut_wait_for_batch(struct ut_retirer *retirer, const struct ut_batch *batch,
                                        bool may_wait)
{
    for (uint64_t pause_ns = 0;;) {
        ut_retirer_unlock(retirer, UT_PHASE_POLLING);
        if (pause_ns)
            nanosleep(&(struct timespec){.tv_nsec = (long)pause_ns}, NULL);
        enum u_trace_progress progress = get_progress(retirer, batch, NULL, 0);
        if (!ut_retirer_lock(retirer))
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

bool ut_report_device_loss(struct ut_retirer *retirer)
{
    if (retirer->device_loss_reported)
        return true;
    retirer->device_loss_reported = true;
    struct ut_hang_position position;
    if (!find_hang_position(retirer, &position))
        return false;
    ut_hang_report(&retirer->timeline, &position, "GPU device lost", "");
    return true;
}
