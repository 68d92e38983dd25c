#include "gpu/timeline.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "capture/gpu_events.h"
#include "gpu/consumers.h"
#include "gpu/scope.h"

/* With more ranges than this open between two batches, the program is surely missing an end. */
#define MOST_RANGES_ACROSS_BATCHES 64

static void write_to_capture(struct ut_timeline *timeline, const struct ut_event *event)
{
    if (!ut_capture_is_consuming())
        return;
    timeline->captured = true;
    ut_capture_write(event);
}

static void write_event(struct ut_sink *sink, const struct ut_event *event)
{
    struct ut_timeline *timeline = UT_CONTAINER_OF(sink, struct ut_timeline, sink);
    if (event->type == UT_EVENT_LOSS && !timeline->loss_is_explained)
        ut_capture_count_dropped(event->count);
    else
        write_to_capture(timeline, event);

    if (!timeline->outputs.ranges)
        return;
    bool is_range = event->type == UT_EVENT_RANGE;
    ut_ranges_write(timeline->outputs.ranges, event,
                    is_range ? ut_pairing_origin(timeline->pairing, UT_POINT_START) : NULL,
                    is_range ? ut_pairing_origin(timeline->pairing, UT_POINT_END) : NULL);
}

void ut_timeline_init(struct ut_timeline *timeline, const struct ut_queue_config *config)
{
    *timeline = (struct ut_timeline){
        .config = config,
        .sink.write = write_event,
        .track.kind = UT_TRACK_QUEUE,
        .rename_lock = PTHREAD_MUTEX_INITIALIZER,
        .renamed = true,
    };
    ut_gpu_clock_init(&timeline->clock, ut_boot_ns());
}

void ut_timeline_rename(struct ut_timeline *timeline, const char *name)
{
    pthread_mutex_lock(&timeline->rename_lock);
    snprintf(timeline->new_name, sizeof(timeline->new_name), "%s", name ? name : "");
    timeline->renamed = true;
    pthread_mutex_unlock(&timeline->rename_lock);
}

static void apply_pending_rename(struct ut_timeline *timeline)
{
    if (UT_LIKELY(!atomic_load_explicit(&timeline->renamed, memory_order_relaxed)))
        return;
    pthread_mutex_lock(&timeline->rename_lock);
    memcpy(timeline->name, timeline->new_name, sizeof(timeline->name));
    timeline->renamed = false;
    pthread_mutex_unlock(&timeline->rename_lock);

    if (!timeline->name[0])
        snprintf(timeline->name, sizeof(timeline->name), "GPU queue %u", timeline->config->number);
    timeline->track.name = ut_text_of(timeline->name);
    timeline->track.level = (enum ut_track_level)timeline->config->driver.level;
    timeline->track.uuid = timeline->config->serial;
    if (timeline->captured)
        write_to_capture(timeline, &(struct ut_event){.type = UT_EVENT_TRACK_RENAMED,
                                                      .track = &timeline->track,
                                                      .time_ns = ut_boot_ns()});
}

const char *ut_timeline_name(struct ut_timeline *timeline)
{
    apply_pending_rename(timeline);
    return timeline->name;
}

static void end_frame(struct ut_timeline *timeline)
{
    timeline->has_frames = true;
    if (!timeline->in_frame)
        return;
    timeline->in_frame = false;
    if (timeline->outputs.printer)
        ut_printer_end_frame(timeline->outputs.printer);
    if (timeline->clock.placed && timeline->frame_has_events)
        write_event(&timeline->sink, &(struct ut_event){.type = UT_EVENT_FRAME,
                                                        .track = &timeline->track,
                                                        .time_ns = timeline->clock.last_boot_ns,
                                                        .frame = timeline->frame});
    timeline->frame++;
}

void ut_timeline_apply_eof(struct ut_timeline *timeline, uint32_t eof_count)
{
    if ((int32_t)(eof_count - timeline->eof_count) > 0) {
        timeline->eof_count = eof_count;
        end_frame(timeline);
    }
}

static void enter_frame(struct ut_timeline *timeline, const struct ut_batch *batch)
{
    if (batch->frame_nr != (uint32_t)U_TRACE_FRAME_UNKNOWN) {
        if (batch->frame_nr != timeline->frame)
            end_frame(timeline);
        timeline->frame = batch->frame_nr;
        timeline->has_frames = true;
    }
    if (!timeline->in_frame)
        timeline->frame_has_events = false;
    timeline->in_frame = true;
}

void ut_timeline_begin_batch(struct ut_timeline *timeline, const struct ut_batch *batch)
{
    enter_frame(timeline, batch);
    timeline->batch_in_frame = timeline->frame_has_events ? timeline->batch_in_frame + 1 : 0;
    timeline->frame_has_events = true;
}

void ut_timeline_write_empty_batch(struct ut_timeline *timeline, const struct ut_batch *batch)
{
    if (!timeline->outputs.printer)
        return;
    enter_frame(timeline, batch);
    ut_printer_begin_frame(timeline->outputs.printer, timeline->frame);
}

void ut_timeline_end_open_ranges(struct ut_timeline *timeline)
{
    ut_statistics_clear(&timeline->statistics);
    if (timeline->pairing)
        ut_pairing_finish(timeline->pairing, UT_EVENT_UNMATCHED);
}

void ut_timeline_count_dropped(struct ut_timeline *timeline, uint64_t count)
{
    apply_pending_rename(timeline);
    timeline->loss_is_explained = true;
    ut_statistics_clear(&timeline->statistics);
    if (timeline->pairing)
        ut_pairing_finish(timeline->pairing, UT_EVENT_LOSS);
    if (count)
        write_event(&timeline->sink, &(struct ut_event){.type = UT_EVENT_LOSS,
                                                        .track = &timeline->track,
                                                        .time_ns = ut_boot_ns(),
                                                        .count = count});
    timeline->loss_is_explained = false;
}

void ut_timeline_write_hang(struct ut_timeline *timeline, struct ut_event *event)
{
    event->track = &timeline->track;
    write_to_capture(timeline, event);
}

/* Names the innermost open range, if more than `allowed` are open. */
static void check_for_missing_end(const struct ut_timeline *timeline, size_t allowed)
{
    struct ut_point open, next;
    if (!timeline->config->back_end.reports_missing_ends || !timeline->pairing ||
        !ut_pairing_open_at(timeline->pairing, allowed, &open))
        return;
    static atomic_bool reported;
    if (atomic_exchange(&reported, true))
        return;
    while (ut_pairing_open_at(timeline->pairing, ++allowed, &next))
        open = next;
    const struct u_tracepoint *start = open.origin;
    ut_log(
        "the GPU range \"%.*s\" starts but never ends, so it is not timed; follow each trace_%s() "
        "with its end tracepoint, on the same queue",
        (int)UT_MIN(open.name.text.size, 200), open.name.text.data, start->name);
}

void ut_timeline_close(struct ut_timeline *timeline)
{
    check_for_missing_end(timeline, 0);
    apply_pending_rename(timeline);
    ut_timeline_end_open_ranges(timeline);
    if (timeline->has_frames)
        end_frame(timeline);
    if (timeline->captured)
        ut_capture_write(&(struct ut_event){
            .type = UT_EVENT_TRACK_END, .track = &timeline->track, .time_ns = ut_boot_ns()});
    timeline->captured = false;
    ut_outputs_close(&timeline->outputs);
    ut_pairing_destroy(timeline->pairing);
    timeline->pairing = NULL;
    ut_fields_fini(&timeline->fields);
    ut_pass_labels_fini(&timeline->pass_labels);
    ut_statistics_fini(&timeline->statistics);
}

struct ut_point ut_point_of(const struct u_tracepoint *tp, const struct ut_fields *fields)
{
    struct ut_point point = {
        .kind = tp->type == u_tracepoint_type_begin_range ? UT_POINT_START : UT_POINT_INSTANT,
        .key = (uintptr_t)(tp->begin ? tp->begin : tp),
        .name.text = fields->label,
        .keeps_name = fields->label.size != 0,
        .args = fields->args,
        .arg_count = fields->count,
        .schema = fields->schema,
        .role = fields->role,
        .origin = tp,
    };
    if (tp->type == u_tracepoint_type_end_range) {
        point.kind = UT_POINT_END;
        point.abandons = tp == &ut_gpu_scope_abandon_tracepoint;
        point.key = tp->begin ? point.key : UT_PAIRING_ANY_KEY;
    } else if (!point.keeps_name) {
        point.name.text = ut_text_of(ut_range_name(tp));
    }
    return point;
}

/* End events at the start of a batch may repeat the previous batch's last timestamp, because a
 * label on the queue ends with the work that it covered. They precede this batch's submit, so they
 * are left out of its first and last times. */
static bool repeats_last_time(const struct ut_timeline *timeline, const struct ut_gpu_event *event,
                              uint64_t time)
{
    return time == timeline->last_read_gpu_ns && event->tp &&
           (event->tp->flags & U_TRACE_END_OF_PIPE);
}

void ut_timeline_measure(const struct ut_timeline *timeline, const struct ut_batch *batch,
                         struct ut_batch_results *results, uint64_t retire_ns)
{
    const uint64_t *times = results->times;
    size_t i = 0;
    while (i < batch->count && (times[i] == U_TRACE_NO_TIMESTAMP ||
                                repeats_last_time(timeline, &batch->events[i], times[i])))
        i++;
    results->first_timed = i;

    uint64_t first = UINT64_MAX, last = 0;
    for (; i < batch->count; i++) {
        first = UT_MIN(first, times[i]);
        last = UT_MAX(last, times[i]);
    }
    results->batch_times = (struct ut_batch_times){
        first, last, batch->submit_ns, retire_ns, batch->earliest_ns, batch->submit_is_exact};
}

/* Returns false, having counted the batch's events as dropped, where its times are useless. */
static bool place(struct ut_timeline *timeline, const struct ut_batch *batch,
                  const struct ut_batch_results *results, struct ut_placement *placement)
{
    struct ut_gpu_clock *clock = &timeline->clock;
    if (results->first_timed == batch->count) {
        *placement = (struct ut_placement){.boot_ns = UT_MAX(batch->submit_ns, clock->last_boot_ns),
                                           .rate = 1};
        return true;
    }
    timeline->last_read_gpu_ns = results->batch_times.last_gpu_ns;
    bool placed = ut_gpu_clock_place(clock, &results->batch_times, placement);
    if (UT_UNLIKELY(clock->faults != timeline->explained_faults)) {
        ut_gpu_clock_explain(clock, clock->faults & ~timeline->explained_faults,
                             ut_timeline_name(timeline));
        timeline->explained_faults = clock->faults;
    }
    if (!placed || placement->estimated || clock->faults)
        timeline->track.clock_estimated = true;
    if (clock->faults & (UT_CLOCK_WRONG_RATE | UT_CLOCK_SLOW | UT_CLOCK_TOO_LONG))
        timeline->track.notes |= UT_NOTE_WRONG_PERIOD;
    if (!placed)
        ut_timeline_count_dropped(timeline, ut_batch_count_dropped(batch, 0, batch->count));
    return placed;
}

/* The time of an event that precedes `first_timed`. `earlier_end_ns` ended the batch before. */
static uint64_t time_of_leading_event(const struct ut_batch *batch,
                                      const struct ut_batch_results *results, size_t index,
                                      const struct ut_placement *placement, uint64_t earlier_end_ns)
{
    if (results->times[index] != U_TRACE_NO_TIMESTAMP)
        return earlier_end_ns;
    if (results->first_timed == batch->count)
        return placement->boot_ns;
    return ut_placement_boot_ns(placement, results->times[results->first_timed]);
}

static void pair_event(struct ut_timeline *timeline, const struct ut_batch *batch,
                       const struct ut_gpu_event *event, const void *indirect, uint64_t boot_ns)
{
    bool whole =
        ut_fields_read(&timeline->fields, event->tp, ut_event_payload(batch, event), indirect);
    struct ut_point point = ut_point_of(event->tp, &timeline->fields);
    point.time_ns = boot_ns;
    point.submission_id = batch->submission_id;
    point.frame = timeline->frame;
    point.damaged = !whole;
    if (UT_UNLIKELY(timeline->pass_labels.text.size) && !(event->data & UT_IN_TILED_PASS))
        ut_pass_labels_attach(&timeline->pass_labels, &point);
    if (UT_UNLIKELY(timeline->statistics.is_complete))
        ut_statistics_attach(&timeline->statistics, &point);
    ut_pairing_add(timeline->pairing, &point);
}

/* Returns whether the batch's events are to be paired into ranges. */
static bool start_pairing(struct ut_timeline *timeline, const struct ut_batch *batch)
{
    if (!timeline->outputs.ranges && !ut_capture_is_consuming()) {
        ut_timeline_end_open_ranges(timeline);
        return false;
    }
    apply_pending_rename(timeline);
    if (!timeline->pairing)
        timeline->pairing = ut_pairing_create(&timeline->sink, &timeline->track,
                                              timeline->config->memory_limit / 2);
    if (!timeline->pairing)
        ut_capture_count_dropped(ut_batch_count_dropped(batch, 0, batch->count));
    return timeline->pairing != NULL;
}

void ut_timeline_write_batch(struct ut_timeline *timeline, const struct ut_batch *batch,
                             const struct ut_batch_results *results)
{
    const uint64_t *times = results->times;
    struct ut_printer *printer = timeline->outputs.printer;
    timeline->track.notes |= timeline->config->back_end.track_notes;
    ut_pass_labels_begin_batch(&timeline->pass_labels);
    bool pairs = start_pairing(timeline, batch);
    const uint64_t earlier_end_ns = timeline->clock.last_boot_ns;
    struct ut_placement placement = {0};
    /* A batch that is only printed is placed too, if it has a lower bound to check, so that faults
     * of the clock are logged. */
    if (pairs || batch->earliest_ns)
        pairs &= place(timeline, batch, results, &placement);
    if (printer)
        ut_printer_begin_batch(printer, timeline->frame, timeline->batch_in_frame);

    for (size_t i = 0; i < batch->count; i++) {
        const struct ut_gpu_event *event = &batch->events[i];
        if (!event->tp)
            continue;
        if (UT_UNLIKELY(event->data & UT_UNTIMED)) {
            if (pairs)
                ut_statistics_read(&timeline->statistics, ut_event_payload(batch, event),
                                   ut_results_indirect(results, batch, event));
            continue;
        }
        if (UT_UNLIKELY(event->data & UT_IN_TILED_PASS)) {
            timeline->track.notes |= UT_NOTE_TILED;
            if (ut_pass_labels_omit(&timeline->pass_labels, batch, i, &timeline->fields))
                continue;
        }
        const void *indirect = ut_results_indirect(results, batch, event);
        if (printer)
            ut_printer_event(printer, times[i], event->tp, ut_event_payload(batch, event),
                             indirect);
        if (pairs)
            pair_event(timeline, batch, event, indirect,
                       i < results->first_timed
                           ? time_of_leading_event(batch, results, i, &placement, earlier_end_ns)
                           : ut_placement_boot_ns(&placement, times[i]));
    }

    if (pairs) {
        ut_pairing_end_batch(timeline->pairing);
        check_for_missing_end(timeline, MOST_RANGES_ACROSS_BATCHES);
    }
    if (printer && ut_printer_end_batch(printer))
        UT_LOG_ONCE("out of memory: the printed trace lacks events");
}
