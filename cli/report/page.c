#include "report/page.h"

#include <errno.h>

#include "analysis/causes.h"
#include "base/log.h"
#include "report/json.h"

/* Defines page_head and page_tail, between which the data goes. */
#include "page_parts.h"

#define RANGES_IN_A_PAGE 1000
#define MAX_TEXT_SIZE 300

static void write_chart(struct ut_json *json, const struct ut_frame_summary *frames)
{
    ut_json_open(json, "chart", '[');
    for (const struct ut_chart_column *column = frames->chart;
         column != frames->chart + UT_CHART_COLUMNS; column++) {
        if (!column->count)
            continue;
        ut_json_open(json, NULL, '[');
        ut_json_integer(json, NULL, column->first_number);
        ut_json_integer(json, NULL, column->count);
        ut_json_integer(json, NULL, column->sum_ns / column->count);
        ut_json_integer(json, NULL, column->max_ns);
        ut_json_integer(json, NULL, column->gpu_sum_ns / column->count);
        ut_json_close(json, ']');
    }
    ut_json_close(json, ']');
}

/* Numbers the labels or lanes that the timelines use, in the order of their first use. */
struct numbering {
    UT_VECTOR(uint32_t) keys;
    UT_VECTOR(size_t) by_key; /* the number plus one */
};

static size_t number_of(struct numbering *numbering, uint32_t key)
{
    UT_RESERVE(numbering->by_key, (size_t)key + 1);
    if (!numbering->by_key.items[key]) {
        *UT_PUSH(numbering->keys) = key;
        numbering->by_key.items[key] = numbering->keys.count;
    }
    return numbering->by_key.items[key] - 1;
}

static void free_numbering(struct numbering *numbering)
{
    free(numbering->keys.items);
    free(numbering->by_key.items);
}

static void write_timeline(struct ut_json *json, const struct ut_analysis *analysis,
                           const struct ut_worst_frame *frame, struct numbering *labels,
                           struct numbering *lanes)
{
    struct ut_causes causes = ut_find_causes(analysis, frame);
    ut_json_open(json, NULL, '{');
    ut_json_integer(json, "length_ns", frame->end_ns - frame->start_ns);
    ut_json_integer(json, "hidden", frame->span_count - frame->spans.count);
    ut_json_open(json, "spans", '[');
    for (size_t i = 0; i < frame->spans.count; i++) {
        const struct ut_span *span = &frame->spans.items[i];
        ut_json_open(json, NULL, '[');
        ut_json_integer(json, NULL, number_of(lanes, span->track));
        ut_json_integer(json, NULL, number_of(labels, span->node->label));
        ut_json_integer(json, NULL, span->node->depth - 1);
        ut_json_integer(json, NULL, UT_MAX(span->start_ns, frame->start_ns) - frame->start_ns);
        ut_json_integer(json, NULL, UT_MIN(span->end_ns, frame->end_ns) - frame->start_ns);
        ut_json_integer(json, NULL, span->end_ns - span->start_ns);
        bool is_cause = false;
        for (size_t j = 0; j < causes.count; j++)
            is_cause |=
                causes.causes[j].hotspot && causes.causes[j].hotspot->index == span->hotspot;
        ut_json_integer(json, NULL, is_cause);
        ut_json_close(json, ']');
    }
    ut_json_close(json, ']');
    ut_json_close(json, '}');
}

static void write_timelines(struct ut_json *json, const struct ut_analysis *analysis)
{
    struct numbering labels = {0}, lanes = {0};
    ut_json_open(json, "timelines", '[');
    for (size_t i = 0; i < UT_WORST_FRAMES && analysis->worst.frames[i].process; i++)
        write_timeline(json, analysis, &analysis->worst.frames[i], &labels, &lanes);
    ut_json_close(json, ']');

    ut_json_open(json, "labels", '[');
    for (size_t i = 0; i < labels.keys.count; i++)
        ut_json_label_text(json, NULL, &analysis->labels, labels.keys.items[i]);
    ut_json_close(json, ']');

    ut_json_open(json, "lanes", '[');
    for (size_t i = 0; i < lanes.keys.count; i++) {
        const struct ut_track_info *lane = &analysis->tracks.items[lanes.keys.items[i]];
        ut_json_open(json, NULL, '{');
        ut_json_string(json, "name", lane->name);
        ut_json_string(json, "domain", lane->gpu ? "gpu" : "cpu");
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
    free_numbering(&labels);
    free_numbering(&lanes);
}

static void write_page(const struct ut_analysis *analysis, size_t top, FILE *out)
{
    struct ut_json json = {.out = out, .text_limit = MAX_TEXT_SIZE, .compact = true};
    fwrite(page_head, 1, sizeof(page_head), out);
    ut_json_open(&json, NULL, '{');
    ut_json_report_members(&json, analysis, top ? top : RANGES_IN_A_PAGE);
    ut_json_open(&json, "total_ns", '{');
    ut_json_integer(&json, "gpu", analysis->tree.gpu.weight_ns);
    ut_json_integer(&json, "cpu", analysis->tree.cpu.weight_ns);
    ut_json_close(&json, '}');
    write_chart(&json, &analysis->frames.summary);
    write_timelines(&json, analysis);
    ut_json_close(&json, '}');
    fwrite(page_tail, 1, sizeof(page_tail), out);
}

bool ut_write_page(const struct ut_analysis *analysis, size_t top, const char *path)
{
    if (strcmp(path, "-") == 0) {
        write_page(analysis, top, stdout);
        return true;
    }
    FILE *out = fopen(path, "we");
    if (out) {
        write_page(analysis, top, out);
        bool whole = !ferror(out);
        if (fclose(out) == 0 && whole)
            return true;
    }
    ut_log("cannot write %s: %s", path, strerror(errno));
    return false;
}
