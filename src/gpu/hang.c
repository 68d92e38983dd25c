#include "gpu/hang.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "gpu/retire.h"

enum {
    MAX_TEXT = 120, /* of one name or value */
    MAX_LIST = 600,
};

/* The batches up to the stop are paired once more, with each event's position for its time. */
struct report {
    struct ut_sink sink;
    struct ut_pairing *pairing;
    const struct ut_batch *batch;
    uint64_t batch_position, stop_position; /* of its first event, and of the first not reached */

    struct ut_bytes open, labels, range, range_args, later_labels;
};

static void add_text(struct ut_bytes *list, const char *separator, struct ut_text text)
{
    if (list->size > MAX_LIST)
        return;
    ut_bytes_printf(list, "%s%.*s%s", list->size ? separator : "", (int)UT_MIN(text.size, MAX_TEXT),
                    text.data ? text.data : "", text.size > MAX_TEXT ? "..." : "");
    if (list->size > MAX_LIST)
        ut_bytes_printf(list, "%s...", separator);
}

/* Parents come first, so the last range to get here is the innermost. */
static void note_open_range(struct report *report, const struct ut_event *range, bool is_label)
{
    add_text(&report->open, " > ", range->name.text);
    if (is_label)
        add_text(&report->labels, " > ", range->name.text);
    if (report->stop_position == report->batch_position)
        return;
    ut_bytes_clear(&report->range);
    ut_bytes_clear(&report->range_args);
    add_text(&report->range, "", range->name.text);
    for (uint32_t i = 0; i < range->arg_count; i++) {
        add_text(&report->range_args, ", ", range->args[i].name);
        add_text(&report->range_args, "=", range->args[i].value);
    }
}

static void note_range(struct ut_sink *sink, const struct ut_event *event)
{
    struct report *report = UT_CONTAINER_OF(sink, struct report, sink);
    if (event->type != UT_EVENT_RANGE)
        return;
    const struct u_tracepoint *tp = ut_pairing_origin(report->pairing, UT_POINT_START);
    bool is_label = !ut_text_equal(event->name.text, ut_text_of(ut_range_name(tp)));
    if (event->time_ns >= report->stop_position) {
        if (is_label)
            add_text(&report->later_labels, ", ", event->name.text);
    } else if (event->time_ns + event->duration_ns >= report->stop_position) {
        note_open_range(report, event, is_label);
    }
}

/* How many of the batch's events the GPU is known to have passed. */
static size_t count_reached(struct ut_queue *queue, const struct ut_batch *batch)
{
    size_t reached = 0;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t slot = batch->events[i].timestamp;
        if (!batch->events[i].tp || slot == UT_NO_SLOT)
            continue;
        if (queue->driver.get_progress(queue->utctx, ut_slot_buffer(&batch->timestamps, slot),
                                       ut_slot_offset(&batch->timestamps, slot),
                                       batch->flush_data) != U_TRACE_PROGRESS_DONE)
            return reached;
        reached = i + 1;
    }
    return batch->count;
}

/* A submit may have several batches, of which the first ones did finish. */
static void find_stop(struct report *report, struct ut_queue *queue, enum ut_phase phase)
{
    ut_retire_collect(queue);
    const struct ut_batch *batch = queue->worker.pending;
    size_t reached = phase == UT_POLLING ? count_reached(queue, batch) : queue->worker.events_read;
    report->batch_position = 1;
    while (phase == UT_POLLING && reached == batch->count && batch->next && batch->next->count &&
           batch->next->flush_data == batch->flush_data) {
        report->batch_position += batch->count;
        batch = batch->next;
        reached = count_reached(queue, batch);
    }
    report->batch = batch;
    report->stop_position = report->batch_position + reached;
}

/* They would read as zeros. Free text may hold them anywhere. */
static void drop_indirects(struct ut_fields *fields, const struct u_tracepoint *tp)
{
    const uint32_t count = fields->unstructured ? 0 : UT_MIN(fields->count, tp->field_count);
    fields->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!(tp->fields[i].flags & U_TRACE_FIELD_INDIRECT))
            fields->args[fields->count++] = fields->args[i];
    }
}

static void replay_batch(struct report *report, struct ut_fields *fields,
                         const struct ut_batch *batch, uint64_t position)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct u_tracepoint *tp = batch->events[i].tp;
        if (!tp || tp->type == u_tracepoint_type_marker)
            continue;
        ut_fields_read(fields, tp, ut_event_payload(batch, &batch->events[i]), NULL);
        if (tp->indirect_sz)
            drop_indirects(fields, tp);
        struct ut_point point = ut_point_of(tp, fields);
        point.time_ns = position + i;
        ut_pairing_add(report->pairing, &point);
    }
}

static void find_open_ranges(struct report *report, struct ut_queue *queue)
{
    struct ut_timeline *timeline = &queue->worker.timeline;
    report->pairing = ut_pairing_create(&report->sink, &timeline->track, SIZE_MAX);
    if (!report->pairing)
        return;
    struct ut_point point = {.kind = UT_POINT_START};
    for (size_t i = 0; timeline->pairing && ut_pairing_open_at(timeline->pairing, i, &point); i++)
        ut_pairing_add(report->pairing, &point);

    uint64_t position = 1;
    for (const struct ut_batch *batch = queue->worker.pending; batch != report->batch->next;
         batch = batch->next) {
        replay_batch(report, &timeline->fields, batch, position);
        position += batch->count;
    }
    struct ut_point end = {.kind = UT_POINT_END, .key = UT_PAIRING_ANY_KEY, .time_ns = position};
    while (ut_pairing_open_at(report->pairing, 0, &point))
        ut_pairing_add(report->pairing, &end);
    ut_pairing_end_batch(report->pairing);
    ut_pairing_destroy(report->pairing);
}

/* One thing that is known about the stop, for people and as an argument of the event. */
struct fact {
    const char *caption, *key;
    struct ut_text value;
};

static void publish(struct ut_queue *queue, const char *what, const char *detail,
                    const struct report *report)
{
    const struct ut_batch *batch = report->batch;
    const char *name = ut_timeline_name(queue);
    char submission[16] = "";
    if (batch->submission_id)
        snprintf(submission, sizeof(submission), "%" PRIu32, batch->submission_id);
    const char *description =
        batch->description == UT_NO_SLOT ? "" : batch->payloads.data + batch->description;
    bool has_begun = report->stop_position > report->batch_position;
    const struct fact facts[] = {
        {"queue", "queue", ut_text_of(name)},
        {"submission", "submission", ut_text_of(submission)},
        {"command buffer", "command_buffer", {description, strnlen(description, MAX_LIST)}},
        {"began and never ended", "range", ut_bytes_text(&report->range)},
        {"its arguments", "range_args", ut_bytes_text(&report->range_args)},
        {"open ranges", "open_ranges", ut_bytes_text(&report->open)},
        {"open labels", "labels", ut_bytes_text(&report->labels)},
        {has_begun ? "labels not reached" : "its labels", "later_labels",
         ut_bytes_text(&report->later_labels)},
        {"progress", "progress", ut_text_of(has_begun ? "" : "none that the driver can see")},
    };

    struct ut_arg args[UT_COUNT(facts)];
    struct ut_event event = {
        .type = UT_EVENT_HANG,
        .time_ns = ut_boot_ns(),
        .name.text = ut_text_of(what),
        .submission_id = batch->submission_id,
        .frame = UT_NO_FRAME,
        .args = args,
    };
    struct ut_bytes lines = {0};
    for (const struct fact *fact = facts; fact < facts + UT_COUNT(facts); fact++) {
        if (!fact->value.size)
            continue;
        args[event.arg_count++] = ut_text_arg(ut_text_of(fact->key), fact->value);
        ut_bytes_printf(&lines, "\n  %s: %.*s", fact->caption, (int)fact->value.size,
                        fact->value.data);
    }
    ut_timeline_write_hang(queue, &event);
    ut_log("%s%s%.*s", what, detail, (int)lines.size, lines.size ? lines.data : "");
    ut_bytes_fini(&lines);
}

static void report_stop(struct ut_queue *queue, enum ut_phase phase, const char *what,
                        const char *detail)
{
    struct report report = {.sink.write = note_range};
    find_stop(&report, queue, phase);
    find_open_ranges(&report, queue);
    publish(queue, what, detail, &report);
    ut_bytes_fini(&report.open);
    ut_bytes_fini(&report.labels);
    ut_bytes_fini(&report.range);
    ut_bytes_fini(&report.range_args);
    ut_bytes_fini(&report.later_labels);
}

void ut_hang_report(struct ut_queue *queue, enum ut_phase phase, uint64_t waited_ns)
{
    struct ut_worker *worker = &queue->worker;
    if (worker->hang_reported)
        return;
    worker->hang_reported = true;
    char detail[80];
    uint64_t ms = waited_ns / UT_NS_PER_MS;
    snprintf(detail, sizeof(detail), ": work has not finished after %" PRIu64 ".%02u s%s",
             ms / 1000, (unsigned)(ms % 1000 / 10),
             worker->exiting ? ", and the program is exiting" : "");
    report_stop(queue, phase, "GPU hang", detail);
}

void ut_hang_report_device_lost(struct ut_queue *queue)
{
    if (!queue->worker.loss_reported)
        report_stop(queue, UT_POLLING, "GPU device lost", "");
    queue->worker.loss_reported = true;
}
