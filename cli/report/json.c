#include "report/json.h"

#include "analysis/rows.h"
#include "analysis/shader_groups.h"
#include "analysis/verdict.h"
#include "report/counters.h"
#include "report/sentences.h"
#include "report/statistics.h"

void ut_json_trace_members(struct ut_json *json, const struct ut_analysis *analysis)
{
    ut_json_string(json, "trace", analysis->path);
    ut_json_string(json, "format", analysis->format);
    ut_json_integer(json, "frames", analysis->frames.summary.count);
    ut_json_integer(json, "dropped", analysis->dropped);
    ut_json_integer(json, "unmatched", analysis->unmatched);
    ut_json_integer(json, "missing_processes", analysis->missing_processes);
    ut_json_bool(json, "truncated", analysis->truncated);
}

static void write_and_free(struct ut_json *json, const char *key, struct ut_bytes *text)
{
    ut_json_text(json, key, ut_bytes_text(text));
    ut_bytes_fini(text);
}

/* Ranges that repeat another track's work are charged nothing, so that self times add up. */
static void write_self(struct ut_json *json, uint64_t self_ns, bool counted)
{
    ut_json_integer(json, "self_ns", counted ? self_ns : 0);
    if (!counted) {
        ut_json_bool(json, "counted", false);
        ut_json_integer(json, "track_self_ns", self_ns);
    }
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
        [UT_BOUND_UNKNOWN] = "unknown", [UT_BOUND_GPU] = "gpu",   [UT_BOUND_CPU] = "cpu",
        [UT_BOUND_DISPLAY] = "display", [UT_BOUND_IDLE] = "idle",
    };
    static const char *const activities[UT_ACTIVITY_COUNT] = {
        [UT_GPU_BUSY] = "gpu_busy",
        [UT_WAIT_FOR_GPU] = "gpu_wait",
        [UT_WAIT_FOR_DISPLAY] = "present_wait",
        [UT_HELPER_WAIT] = "helper_wait",
        [UT_IN_SUBMITS] = "in_submits",
        [UT_RUNNING] = "cpu_running",
        [UT_RUNNABLE] = "cpu_runnable",
    };
    struct ut_verdict verdict = ut_find_verdict(analysis);
    struct ut_bytes headline = {0};
    ut_append_headline(&headline, analysis);
    write_and_free(json, "headline", &headline);
    ut_json_string(json, "bound", bounds[verdict.bound]);
    ut_json_string(json, "verdict", verdict.title);
    ut_json_string(json, "evidence", verdict.evidence);
    ut_json_integer(json, "duration_ns", analysis->last_ns - analysis->first_ns);

    const struct ut_frame_summary *frames = &analysis->frames.summary;
    write_spread(json, "frame_time", &frames->time, frames->time.sum);
    for (size_t i = 0; i < UT_ACTIVITY_COUNT; i++) {
        if (activities[i])
            write_spread(json, activities[i], &frames->activity[i], frames->total_ns[i]);
    }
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
        write_self(json, range->self_ns, range->counted);
        write_percentiles(json, &range->durations);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_rows(struct ut_json *json, const struct ut_analysis *analysis,
                       const struct ut_range_node *root, size_t top)
{
    struct ut_rows rows = ut_find_rows(root, top, false);
    for (size_t i = 0; i < rows.list.count; i++) {
        const struct ut_range_node *node = rows.list.items[i].node;
        ut_json_open(json, NULL, '{');
        ut_json_integer(json, "depth", node->depth - 1);
        ut_json_label(json, &analysis->labels, node->label, root != &analysis->tree.cpu);
        ut_json_integer(json, "count", node->count);
        ut_json_integer(json, "total_ns", node->total_ns);
        write_self(json, node->self_ns, root == &analysis->tree.gpu || root == &analysis->tree.cpu);
        ut_json_close(json, '}');
    }
    free(rows.list.items);
}

static void write_title(struct ut_json *json, const char *key, const struct ut_analysis *analysis,
                        const struct ut_hotspot *hotspot)
{
    struct ut_bytes title = {0};
    ut_hotspot_title(&analysis->hotspots, hotspot, &title);
    write_and_free(json, key, &title);
}

static void write_if_known(struct ut_json *json, const char *key, struct ut_text text)
{
    if (text.size)
        ut_json_text(json, key, text);
}

static void write_hotspot(struct ut_json *json, const struct ut_analysis *analysis,
                          const struct ut_hotspot *hotspot)
{
    ut_json_open(json, NULL, '{');
    write_title(json, "title", analysis, hotspot);
    ut_json_string(json, "domain", hotspot->gpu ? "gpu" : "cpu");
    ut_json_integer(json, "count", hotspot->all.count);
    ut_json_integer(json, "self_ns", hotspot->all.self_ns);
    ut_json_integer(json, "total_ns", hotspot->all.total_ns);
    ut_json_integer(json, "steady_count", hotspot->steady.count);
    ut_json_integer(json, "steady_self_ns", hotspot->steady.self_ns);
    if (hotspot->node)
        ut_json_path(json, &analysis->labels, hotspot->node);
    if (hotspot->node && hotspot->gpu) {
        const struct ut_work_kind *work =
            &analysis->hotspots.identities.kinds.items[hotspot->first_kind];
        write_if_known(json, "shader", work->shader);
        write_if_known(json, "shader_name", work->name);
        write_if_known(json, "shaders", work->shaders);
    }
    ut_json_close(json, '}');
}

static void write_hotspots(struct ut_json *json, const char *key,
                           const struct ut_analysis *analysis, bool gpu, size_t top)
{
    struct ut_hotspot_ranking ranking = ut_hotspots_rank(&analysis->hotspots, gpu, false);
    ut_json_open(json, key, '[');
    for (size_t i = 0; i < UT_MIN(ranking.list.count, top); i++)
        write_hotspot(json, analysis, ranking.list.items[i]);
    ut_json_close(json, ']');
    free(ranking.list.items);
}

static void write_shader_groups(struct ut_json *json, const struct ut_analysis *analysis,
                                size_t top)
{
    struct ut_shader_groups groups = ut_group_by_shader(&analysis->hotspots, false);
    ut_json_open(json, "shaders", '[');
    for (size_t i = 0; i < UT_MIN(groups.list.count, top); i++) {
        ut_json_open(json, NULL, '{');
        ut_json_text(json, "name", groups.list.items[i].name);
        ut_json_integer(json, "count", groups.list.items[i].count);
        ut_json_integer(json, "self_ns", groups.list.items[i].self_ns);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
    free(groups.list.items);
}

static void write_cause(struct ut_json *json, const struct ut_analysis *analysis,
                        const struct ut_cause *cause)
{
    static const char *const kinds[] = {
        [UT_CAUSE_WORK] = "work",         [UT_CAUSE_RUNNING] = "running",
        [UT_CAUSE_RUNNABLE] = "runnable", [UT_CAUSE_ASLEEP] = "asleep",
        [UT_CAUSE_UNTRACED] = "untraced", [UT_CAUSE_GPU_IDLE] = "gpu_idle",
        [UT_CAUSE_OTHER] = "other",
    };
    struct ut_bytes title = {0};
    ut_append_cause(&title, analysis, cause);
    ut_json_open(json, NULL, '{');
    if (cause->hotspot) {
        ut_json_label(json, &analysis->labels, cause->hotspot->node->label, cause->hotspot->gpu);
        ut_json_path(json, &analysis->labels, cause->hotspot->node);
    } else {
        ut_json_text(json, "name", ut_bytes_text(&title));
        ut_json_string(json, "domain", cause->kind == UT_CAUSE_GPU_IDLE ? "gpu" : "cpu");
        ut_json_open(json, "path", '[');
        ut_json_text(json, NULL, ut_bytes_text(&title));
        ut_json_close(json, ']');
    }
    write_and_free(json, "title", &title);
    ut_json_string(json, "kind", kinds[cause->kind]);
    ut_json_integer(json, "time_ns", cause->time_ns);
    ut_json_integer(json, "typical_ns", cause->typical_ns);
    ut_json_integer(json, "delay_ns", cause->delay_ns);
    if (cause->entry && cause->entry->bytes)
        ut_json_integer(json, "bytes", cause->entry->bytes);
    ut_json_close(json, '}');
}

static void write_causes(struct ut_json *json, const struct ut_analysis *analysis,
                         const struct ut_causes *causes)
{
    ut_json_open(json, "causes", '[');
    for (size_t i = 0; i < causes->count; i++)
        write_cause(json, analysis, &causes->causes[i]);
    ut_json_close(json, ']');
    ut_json_open(json, "symptoms", '[');
    for (size_t i = 0; i < causes->symptom_count; i++)
        write_cause(json, analysis, &causes->symptoms[i]);
    ut_json_close(json, ']');
}

static void write_worst_frames(struct ut_json *json, const struct ut_analysis *analysis)
{
    ut_json_open(json, "worst_frames", '[');
    for (size_t i = 0; i < UT_WORST_FRAMES && analysis->worst.frames[i].process; i++) {
        const struct ut_worst_frame *frame = &analysis->worst.frames[i];
        struct ut_causes causes = ut_find_causes(analysis, frame);
        ut_json_open(json, NULL, '{');
        ut_json_integer(json, "frame", frame->number);
        ut_json_integer(json, "pid", (uint32_t)frame->process->pid);
        ut_json_integer(json, "time_ns", frame->time_ns);
        ut_json_integer(json, "typical_ns", causes.typical_ns);
        ut_json_integer(json, "delay_ns", causes.delay_ns);
        write_causes(json, analysis, &causes);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_phases(struct ut_json *json, const struct ut_analysis *analysis,
                         const struct ut_steady *steady)
{
    struct ut_causes causes = {0};
    if (steady->startup)
        causes = ut_find_startup_causes(analysis, steady->startup);
    ut_json_open(json, "startup", '{');
    ut_json_integer(json, "time_ns", causes.delay_ns);
    ut_json_integer(json, "frames", steady->startup ? steady->startup_frames : 0);
    write_causes(json, analysis, &causes);
    ut_json_close(json, '}');

    ut_json_open(json, "steady", '{');
    ut_json_integer(json, "time_ns", steady->apart ? steady->length_ns : 0);
    ut_json_integer(json, "frames", steady->frames ? steady->frames->time.count : 0);
    ut_json_close(json, '}');
}

static void write_gap(struct ut_json *json, const struct ut_analysis *analysis,
                      const struct ut_gap *gap)
{
    ut_json_open(json, NULL, '{');
    ut_json_integer(json, "start_ns", gap->from_ns - UT_MIN(analysis->origin_ns, gap->from_ns));
    ut_json_integer(json, "time_ns", gap->until_ns - gap->from_ns);
    if (gap->frame != UT_NO_FRAME)
        ut_json_integer(json, "frame", gap->frame);
    if (gap->hotspot_ns) {
        write_title(json, "cpu", analysis, analysis->hotspots.list.items[gap->hotspot]);
        ut_json_integer(json, "cpu_ns", gap->hotspot_ns);
    }
    ut_json_close(json, '}');
}

static void write_idle_time(struct ut_json *json, const struct ut_analysis *analysis,
                            const struct ut_steady *steady)
{
    struct ut_idle_time idle = ut_find_idle_time(analysis, steady);
    ut_json_open(json, "gpu_idle", '{');
    ut_json_integer(json, "total_ns", idle.total_ns);
    ut_json_open(json, "cpu", '[');
    for (size_t i = 0; i < UT_IDLE_SHARES && idle.shares[i].time_ns; i++) {
        ut_json_open(json, NULL, '{');
        if (idle.shares[i].hotspot)
            write_title(json, "title", analysis, idle.shares[i].hotspot);
        else
            ut_json_string(json, "title", "untraced");
        ut_json_integer(json, "time_ns", idle.shares[i].time_ns);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
    ut_json_open(json, "gaps", '[');
    for (size_t i = 0; i < UT_LONGEST_GAPS && analysis->idle.longest[i].until_ns; i++)
        write_gap(json, analysis, &analysis->idle.longest[i]);
    ut_json_close(json, ']');
    ut_json_close(json, '}');
}

static void write_processes(struct ut_json *json, const struct ut_frames *frames)
{
    ut_json_open(json, "processes", '[');
    for (size_t i = 0; i < frames->processes.count; i++) {
        const struct ut_process *process = frames->processes.items[i];
        if (!process->figures)
            continue;
        const struct ut_frame_summary *own = &process->figures->summary;
        ut_json_open(json, NULL, '{');
        ut_json_string(json, "name", process->name);
        ut_json_integer(json, "pid", (uint32_t)process->pid);
        ut_json_bool(json, "main", process == frames->main);
        ut_json_integer(json, "frames", own->count);
        write_spread(json, "frame_time", &own->time, own->time.sum);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_texts(struct ut_json *json, const char *key, const struct ut_bytes *texts)
{
    ut_json_open(json, key, '[');
    for (size_t at = 0; at < texts->size; at += strlen(texts->data + at) + 1)
        ut_json_string(json, NULL, texts->data + at);
    ut_json_close(json, ']');
}

static void write_notes(struct ut_json *json, const struct ut_analysis *analysis)
{
    struct ut_bytes notes = {0};
    ut_append_notes(&notes, analysis);
    write_texts(json, "notes", &notes);
    ut_bytes_fini(&notes);
    if (analysis->rhythm_count)
        ut_json_text(json, "suggested_frame_on",
                     ut_label_parts(&analysis->labels, analysis->rhythm_label).name);
}

static void write_unmatched(struct ut_json *json, const struct ut_analysis *analysis, size_t top)
{
    ut_json_open(json, "unmatched_ranges", '[');
    for (size_t i = 0; i < UT_MIN(analysis->unmatched_names.count, top); i++) {
        ut_json_open(json, NULL, '{');
        ut_json_text(json, "name", analysis->unmatched_names.items[i].name);
        ut_json_integer(json, "count", analysis->unmatched_names.items[i].count);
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
        write_texts(json, "scopes", &open->names);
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
    ut_json_bool(json, "wrong_period", analysis->queue_notes & UT_NOTE_WRONG_PERIOD);
    ut_json_bool(json, "serialized", analysis->queue_notes & UT_NOTE_SERIALIZED);
    ut_json_bool(json, "tiled", analysis->queue_notes & UT_NOTE_TILED);
    ut_json_bool(json, "no_timestamps", analysis->no_timestamps);
    write_answer(json, analysis);
    write_hotspots(json, "hotspots", analysis, analysis->tree.gpu.first_child, top);
    write_hotspots(json, "cpu_hotspots", analysis, false, top);
    write_shader_groups(json, analysis, top);
    ut_json_statistics(json, analysis, top);
    ut_json_counters(json, analysis, top);
    write_ranges(json, analysis, top);
    ut_json_open(json, "tree", '[');
    write_rows(json, analysis, &analysis->tree.gpu, top);
    for (size_t level = 0; level < UT_LEVEL_COUNT; level++)
        write_rows(json, analysis, &analysis->repeated[level].root, top);
    write_rows(json, analysis, &analysis->tree.cpu, top);
    ut_json_close(json, ']');
    write_worst_frames(json, analysis);

    struct ut_steady steady = ut_find_steady(analysis);
    write_phases(json, analysis, &steady);
    write_idle_time(json, analysis, &steady);
    write_processes(json, &analysis->frames);
    write_notes(json, analysis);
    write_unmatched(json, analysis, top);
    write_unfinished(json, analysis);
    write_hangs(json, analysis);
}
