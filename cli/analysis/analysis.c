#include "analysis/analysis.h"

#include <inttypes.h>

#include "analysis/collector.h"
#include "analysis/progress.h"
#include "base/log.h"
#include "read/read.h"

static bool has_what_is_picked(const struct ut_analysis *analysis)
{
    const struct ut_frame_summary *summary = &analysis->frames.summary;
    struct ut_text frame_on = analysis->options.frame_on;
    if (frame_on.size && !analysis->frames.serial) {
        ut_log("nothing in %s is named '%.*s', or only one GPU range is; --frame-on takes the name "
               "of a range, a label, a pipeline, a scope or an instant",
               analysis->path, (int)frame_on.size, frame_on.data);
    } else if (ut_analysis_picks_time(analysis) && !summary->count && !analysis->ranges.count) {
        ut_log("%s has nothing in the time that --time picks", analysis->path);
    } else if (summary->count || !ut_analysis_picks_frames(analysis)) {
        return true;
    } else if (analysis->frames.serial) {
        ut_log("%s has none of the frames that --frames picks: its own are %" PRIu32 ":%" PRIu32,
               analysis->path, summary->first_number, summary->last_number);
    } else {
        ut_log("%s has no frames for --frames to pick", analysis->path);
    }
    return false;
}

static void warn_of_unseen_args(const struct ut_analysis *analysis)
{
    const struct ut_labels *labels = &analysis->labels;
    struct ut_bytes others = {0};
    for (uint32_t id = 1; id <= labels->other_args.count; id++)
        ut_bytes_printf(&others, "%s%s", id == 1 ? "; there are " : ", ",
                        ut_intern_text(&labels->other_args, id).data);
    for (size_t i = 0; i < labels->by.count; i++) {
        if (!labels->by_seen[i])
            ut_log("no range in %s has the argument '%.*s'%s", analysis->path,
                   (int)labels->by.names[i].size, labels->by.names[i].data,
                   others.data ? others.data : "");
        else if (!labels->by_has_value[i])
            ut_log("no range in %s has a value for the argument '%.*s'", analysis->path,
                   (int)labels->by.names[i].size, labels->by.names[i].data);
    }
    ut_bytes_fini(&others);
}

static bool wants_arg(struct ut_text name)
{
    return ut_arg_identifies_work(name) || ut_arg_is_amount(name);
}

struct ut_analysis *ut_analyse(const char *path, const struct ut_analysis_options *options)
{
    struct ut_analysis *analysis = UT_NEW(struct ut_analysis);
    analysis->options = *options;
    analysis->path = strcmp(path, "-") == 0 ? "standard input" : path;

    struct ut_sink *sink = ut_collector_create(analysis);
    struct ut_read_options reading = {
        .wants_args = options->by.count || (options->observer && options->observer->tag),
        .wants_arg = wants_arg,
        .progress = ut_progress,
    };
    struct ut_read_result result = {0};
    bool read = ut_read_trace(path, &reading, sink, &result);
    ut_progress_end();
    sink->close(sink, UT_LEAVE_OPEN);
    if (!read || !has_what_is_picked(analysis)) {
        ut_analysis_destroy(analysis);
        return NULL;
    }
    analysis->format = result.format;
    analysis->truncated = result.truncated;
    analysis->damaged = result.damaged;
    if (!options->quiet)
        warn_of_unseen_args(analysis);
    return analysis;
}

static void free_paths(const struct ut_range_node *node)
{
    for (; node; node = ut_range_node_next(node))
        free(node->data);
}

void ut_analysis_destroy(struct ut_analysis *analysis)
{
    if (!analysis)
        return;
    free_paths(&analysis->tree.gpu);
    free_paths(&analysis->tree.cpu);
    for (size_t level = 0; level < UT_LEVEL_COUNT; level++)
        free_paths(&analysis->repeated[level].root);
    ut_range_tree_fini(&analysis->tree);
    ut_labels_fini(&analysis->labels);
    for (size_t i = 0; i < analysis->ranges.count; i++) {
        ut_distribution_fini(&analysis->ranges.items[i]->durations);
        free(analysis->ranges.items[i]);
    }
    for (size_t i = 0; i < analysis->unfinished.count; i++)
        ut_bytes_fini(&analysis->unfinished.items[i].names);
    for (size_t i = 0; i < analysis->hangs.count; i++)
        ut_bytes_fini(&analysis->hangs.items[i].text);
    free(analysis->ranges.items);
    free(analysis->unfinished.items);
    free(analysis->hangs.items);
    free(analysis->tracks.items);
    ut_frames_fini(&analysis->frames);
    ut_worst_fini(&analysis->worst);
    ut_hotspots_fini(&analysis->hotspots);
    ut_counters_fini(&analysis->counters);
    ut_allocations_fini(&analysis->allocations);
    ut_executables_fini(&analysis->executables);
    ut_idle_fini(&analysis->idle);
    ut_thread_times_fini(&analysis->thread_times);
    ut_profile_fini(&analysis->frameless_startup);
    free(analysis->unmatched_names.items);
    ut_intern_fini(&analysis->unmatched_texts);
    free(analysis);
}
