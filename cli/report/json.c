#include "report/json.h"

#include "analysis/findings.h"

void ut_json_trace_members(struct ut_json *json, const struct ut_analysis *analysis)
{
    ut_json_string(json, "trace", analysis->path);
    ut_json_string(json, "format", analysis->format);
    ut_json_integer(json, "frames", analysis->frames.summary.count);
    ut_json_integer(json, "dropped", analysis->dropped);
    ut_json_integer(json, "unmatched", analysis->unmatched);
    ut_json_bool(json, "truncated", analysis->truncated);
}

static void write_percentiles(struct ut_json *json, const struct ut_distribution *distribution)
{
    struct ut_percentiles spread = ut_distribution_percentiles(distribution);
    ut_json_integer(json, "min_ns", spread.min);
    ut_json_integer(json, "median_ns", spread.median);
    ut_json_integer(json, "p99_ns", spread.p99);
    ut_json_integer(json, "max_ns", spread.max);
    ut_json_bool(json, "exact", spread.exact);
}

static void write_spread(struct ut_json *json, const char *key,
                         const struct ut_distribution *distribution, uint64_t total_ns)
{
    ut_json_open(json, key, '{');
    ut_json_integer(json, "count", distribution->count);
    ut_json_integer(json, "total_ns", total_ns);
    write_percentiles(json, distribution);
    ut_json_close(json, '}');
}

static void write_answer(struct ut_json *json, const struct ut_analysis *analysis)
{
    static const char *const bounds[] = {
        [UT_BOUND_UNKNOWN] = "unknown",
        [UT_BOUND_GPU] = "gpu",
        [UT_BOUND_CPU] = "cpu",
        [UT_BOUND_DISPLAY] = "display",
    };
    static const char *const activities[] = {
        [UT_GPU_BUSY] = "gpu_busy",
        [UT_WAIT_FOR_GPU] = "gpu_wait",
        [UT_WAIT_FOR_DISPLAY] = "present_wait",
    };
    struct ut_verdict verdict = ut_find_verdict(analysis);
    ut_json_string(json, "bound", bounds[verdict.bound]);
    ut_json_string(json, "verdict", verdict.title);
    ut_json_string(json, "evidence", verdict.evidence);
    ut_json_integer(json, "duration_ns", analysis->last_ns - analysis->first_ns);

    const struct ut_frame_summary *frames = &analysis->frames.summary;
    write_spread(json, "frame_time", &frames->time, frames->time.sum);
    for (size_t i = 0; i < UT_ACTIVITY_COUNT; i++)
        write_spread(json, activities[i], &frames->activity[i], frames->total_ns[i]);
}

static void write_ranges(struct ut_json *json, const struct ut_analysis *analysis, size_t top)
{
    ut_json_integer(json, "range_count", analysis->ranges.count);
    ut_json_open(json, "ranges", '[');
    for (size_t i = 0; i < UT_MIN(analysis->ranges.count, top); i++) {
        const struct ut_range_stats *range = analysis->ranges.items[i];
        ut_json_open(json, NULL, '{');
        ut_json_label(json, &analysis->labels, range->label, range->gpu);
        ut_json_integer(json, "count", range->durations.count);
        ut_json_integer(json, "total_ns", range->durations.sum);
        ut_json_integer(json, "self_ns", range->self_ns);
        write_percentiles(json, &range->durations);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_rows(struct ut_json *json, const struct ut_analysis *analysis,
                       const struct ut_range_node *root, size_t top)
{
    struct ut_rows rows = ut_find_rows(root, top);
    for (size_t i = 0; i < rows.list.count; i++) {
        const struct ut_range_node *node = rows.list.items[i].node;
        ut_json_open(json, NULL, '{');
        ut_json_integer(json, "depth", node->depth - 1);
        ut_json_label(json, &analysis->labels, node->label, root == &analysis->tree.gpu);
        ut_json_integer(json, "count", node->count);
        ut_json_integer(json, "total_ns", node->total_ns);
        ut_json_integer(json, "self_ns", node->self_ns);
        ut_json_close(json, '}');
    }
    free(rows.list.items);
}

static void write_causes(struct ut_json *json, const struct ut_analysis *analysis,
                         const struct ut_worst_frame *frame)
{
    struct ut_cause causes[UT_MAX_CAUSES];
    size_t count = ut_find_causes(analysis, frame, causes);
    ut_json_open(json, "causes", '[');
    for (size_t i = 0; i < count; i++) {
        const struct ut_path *path = causes[i].node->data;
        ut_json_open(json, NULL, '{');
        ut_json_label(json, &analysis->labels, causes[i].node->label, path->range->gpu);
        ut_json_path(json, &analysis->labels, causes[i].node);
        ut_json_integer(json, "time_ns", causes[i].time_ns);
        ut_json_integer(json, "typical_ns", causes[i].typical_ns);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_worst_frames(struct ut_json *json, const struct ut_analysis *analysis)
{
    ut_json_open(json, "worst_frames", '[');
    for (size_t i = 0; i < UT_WORST_FRAMES && analysis->worst.frames[i].process; i++) {
        const struct ut_worst_frame *frame = &analysis->worst.frames[i];
        ut_json_open(json, NULL, '{');
        ut_json_integer(json, "frame", frame->number);
        ut_json_integer(json, "time_ns", frame->time_ns);
        write_causes(json, analysis, frame);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void open_with_track(struct ut_json *json, const struct ut_track_info *track)
{
    ut_json_open(json, NULL, '{');
    ut_json_string(json, "track", track->name);
    ut_json_integer(json, "pid", (uint32_t)track->pid);
    if (track->tid)
        ut_json_integer(json, "tid", (uint32_t)track->tid);
}

static void write_unfinished(struct ut_json *json, const struct ut_analysis *analysis)
{
    ut_json_open(json, "unfinished", '[');
    for (size_t i = 0; i < analysis->unfinished.count; i++) {
        const struct ut_unfinished *open = &analysis->unfinished.items[i];
        open_with_track(json, &analysis->tracks.items[open->track]);
        ut_json_integer(json, "count", open->count);
        ut_json_open(json, "scopes", '[');
        for (size_t at = 0; at < open->names.size; at += strlen(open->names.data + at) + 1)
            ut_json_string(json, NULL, open->names.data + at);
        ut_json_close(json, ']');
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_hangs(struct ut_json *json, const struct ut_analysis *analysis)
{
    ut_json_open(json, "hangs", '[');
    for (size_t i = 0; i < analysis->hangs.count; i++) {
        const struct ut_hang *hang = &analysis->hangs.items[i];
        open_with_track(json, &analysis->tracks.items[hang->track]);
        ut_json_text(json, "text", ut_bytes_text(&hang->text));
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

void ut_json_report_members(struct ut_json *json, const struct ut_analysis *analysis, size_t top)
{
    ut_json_trace_members(json, analysis);
    ut_json_integer(json, "instants", analysis->instants);
    ut_json_integer(json, "too_deep", analysis->too_deep);
    ut_json_bool(json, "merged", analysis->tree.coarse);
    ut_json_bool(json, "clock_estimated", analysis->clock_estimated);
    write_answer(json, analysis);
    write_ranges(json, analysis, top);
    ut_json_open(json, "tree", '[');
    write_rows(json, analysis, &analysis->tree.gpu, top);
    write_rows(json, analysis, &analysis->tree.cpu, top);
    ut_json_close(json, ']');
    write_worst_frames(json, analysis);
    write_unfinished(json, analysis);
    write_hangs(json, analysis);
}
