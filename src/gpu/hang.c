#include "gpu/hang.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"

enum {
    MAX_TEXT = 120, /* of one name or value */
    MAX_LIST = 600,
};

/* Unfinished work has no timestamps to pair. To find the ranges that are open where it stopped, its
 * events go through a pairing of their own, numbered from 1, with each one's number as its time. */
struct report {
    struct ut_sink sink;
    struct ut_pairing *pairing;
    const struct ut_batch *batch; /* the one in which the GPU stopped */
    uint64_t batch_position;      /* the number of that batch's first event */
    uint64_t stop_position;       /* the number of the first event that the GPU has not reached */

    /* The lists that the report shows. */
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
    /* If no event of this batch was reached, no range is known to be the one that hung. */
    if (report->stop_position == report->batch_position)
        return;
    ut_bytes_clear(&report->range);
    ut_bytes_clear(&report->range_args);
    add_text(&report->range, "", range->name.text);
    for (uint32_t i = 0; i < range->arg_count; i++) {
        add_text(&report->range_args, ", ", range->args[i].name);
        ut_bytes_append(&report->range_args, "=", 1);
        ut_arg_append(&report->range_args, &range->args[i]);
    }
}

static void note_range(struct ut_sink *sink, const struct ut_event *event)
{
    struct report *report = UT_CONTAINER_OF(sink, struct report, sink);
    if (event->type != UT_EVENT_RANGE)
        return;
    const struct u_tracepoint *tp = ut_pairing_origin(report->pairing, UT_POINT_START);
    /* A label is a range that takes its name from its payload, not from its tracepoint. */
    bool is_label = !ut_text_equal(event->name.text, ut_text_of(ut_range_name(tp)));
    if (event->time_ns >= report->stop_position) {
        if (is_label)
            add_text(&report->later_labels, ", ", event->name.text);
    } else if (event->time_ns + event->duration_ns >= report->stop_position) {
        note_open_range(report, event, is_label);
    }
}

/* Indirect arguments are not known before the work ends, and would show as zeros. A tracepoint that
 * prints free text may have them anywhere, so all of its text is left out. */
static void drop_indirects(struct ut_fields *fields, const struct u_tracepoint *tp)
{
    const uint32_t count = fields->unstructured ? 0 : UT_MIN(fields->count, tp->field_count);
    fields->count = 0;
    fields->schema = NULL;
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

static void find_open_ranges(struct report *report, struct ut_timeline *timeline,
                             const struct ut_batch *oldest)
{
    report->pairing = ut_pairing_create(&report->sink, &timeline->track, SIZE_MAX);
    if (!report->pairing)
        return;
    struct ut_point point = {.kind = UT_POINT_START};
    for (size_t i = 0; timeline->pairing && ut_pairing_open_at(timeline->pairing, i, &point); i++)
        ut_pairing_add(report->pairing, &point);

    uint64_t position = 1;
    for (const struct ut_batch *batch = oldest; batch != report->batch->next; batch = batch->next) {
        replay_batch(report, &timeline->fields, batch, position);
        position += batch->count;
    }
    struct ut_point end = {.kind = UT_POINT_END, .key = UT_PAIRING_ANY_KEY, .time_ns = position};
    while (ut_pairing_open_at(report->pairing, 0, &point))
        ut_pairing_add(report->pairing, &end);
    ut_pairing_end_batch(report->pairing);
    ut_pairing_destroy(report->pairing);
}

/* One thing that is known about the hang, for people and as an argument of the event. */
struct fact {
    const char *caption, *key;
    struct ut_text value;
};

static void publish(struct ut_timeline *timeline, const char *what, const char *detail,
                    const struct report *report)
{
    static const struct ut_batch no_batch = {.name_offset = UT_NO_NAME};
    const struct ut_batch *batch = report->batch ? report->batch : &no_batch;
    const char *name = ut_timeline_name(timeline);
    char submission[16] = "";
    if (batch->submission_id)
        snprintf(submission, sizeof(submission), "%" PRIu32, batch->submission_id);
    const char *description =
        batch->name_offset == UT_NO_NAME ? "" : batch->payloads.data + batch->name_offset;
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
        {"progress", "progress",
         ut_text_of(has_begun || !report->batch ? "" : "none that the driver can see")},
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
    ut_timeline_write_hang(timeline, &event);
    ut_log("%s%s%.*s", what, detail, (int)lines.size, lines.size ? lines.data : "");
    ut_bytes_fini(&lines);
}

void ut_hang_report(struct ut_timeline *timeline, const struct ut_hang_position *hung_at,
                    const char *what, const char *detail)
{
    if (!hung_at) {
        publish(timeline, what, detail, &(struct report){0});
        return;
    }
    struct report report = {.sink.write = note_range, .batch = hung_at->batch, .batch_position = 1};
    for (const struct ut_batch *batch = hung_at->oldest; batch != hung_at->batch;
         batch = batch->next)
        report.batch_position += batch->count;
    report.stop_position = report.batch_position + hung_at->events_reached;

    find_open_ranges(&report, timeline, hung_at->oldest);
    publish(timeline, what, detail, &report);
    ut_bytes_fini(&report.open);
    ut_bytes_fini(&report.labels);
    ut_bytes_fini(&report.range);
    ut_bytes_fini(&report.range_args);
    ut_bytes_fini(&report.later_labels);
}
