#include "analysis/tally.h"

#define SERIES_MEMORY (24u << 20)
#define VALUE_MEMORY (24u << 20)

void ut_tally_init(struct ut_tally *tally, struct ut_analysis *analysis)
{
    *tally = (struct ut_tally){
        .analysis = analysis,
        .series_left = SERIES_MEMORY / sizeof(struct ut_series),
        .value_budget = VALUE_MEMORY,
    };
    analysis->first_ns = UINT64_MAX;
    analysis->frames.budget = VALUE_MEMORY;
}

static bool starts_with(struct ut_text text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

static enum ut_activity cpu_activity(struct ut_text name)
{
    static const struct {
        const char *prefix;
        enum ut_activity activity;
    } waits[] = {
        {"vkWaitForFences", UT_WAIT_FOR_GPU},       {"vkWaitSemaphores", UT_WAIT_FOR_GPU},
        {"vkQueueWaitIdle", UT_WAIT_FOR_GPU},       {"vkDeviceWaitIdle", UT_WAIT_FOR_GPU},
        {"vkQueuePresentKHR", UT_WAIT_FOR_DISPLAY}, {"vkAcquireNextImage", UT_WAIT_FOR_DISPLAY},
    };
    for (size_t i = 0; i < UT_COUNT(waits); i++) {
        if (starts_with(name, waits[i].prefix))
            return waits[i].activity;
    }
    return UT_ACTIVITY_COUNT;
}

static bool is_command_buffer(const struct ut_analysis *analysis, const struct ut_range_node *node)
{
    return ut_text_equal(ut_label_parts(&analysis->labels, node->label).name,
                         UT_TEXT("cmd_buffer"));
}

static bool holds_command_buffer(const struct ut_analysis *analysis,
                                 const struct ut_range_node *node)
{
    for (node = node->first_child; node; node = node->next_sibling) {
        if (is_command_buffer(analysis, node) || holds_command_buffer(analysis, node))
            return true;
    }
    return false;
}

/* A label around command buffers also spans the idle time between them. */
static enum ut_activity gpu_activity(const struct ut_analysis *analysis,
                                     const struct ut_range_node *node)
{
    bool is_work = is_command_buffer(analysis, node) ||
                   (node->depth == 1 && !holds_command_buffer(analysis, node));
    return is_work ? UT_GPU_BUSY : UT_ACTIVITY_COUNT;
}

static struct ut_range_stats *range_of(struct ut_tally *tally, uint32_t label, bool gpu)
{
    size_t index = 2 * (size_t)label + gpu;
    UT_RESERVE(tally->ranges, index + 1);
    if (!tally->ranges.items[index]) {
        struct ut_range_stats *range = UT_NEW(struct ut_range_stats);
        range->label = label;
        range->gpu = gpu;
        tally->ranges.items[index] = *UT_PUSH(tally->analysis->ranges) = range;
    }
    return tally->ranges.items[index];
}

static struct ut_series *new_series(struct ut_tally *tally)
{
    if (!tally->series_left)
        return NULL;
    tally->series_left--;
    return UT_NEW(struct ut_series);
}

static struct ut_path *add_path(struct ut_tally *tally, struct ut_range_node *node, bool gpu)
{
    const struct ut_analysis *analysis = tally->analysis;
    struct ut_path *path = node->data = UT_NEW(struct ut_path);
    path->range = range_of(tally, node->label, gpu);
    path->by_frame = new_series(tally);
    path->by_call = analysis->options.for_diff ? new_series(tally) : NULL;
    path->index = tally->path_count++;
    path->activity = gpu ? gpu_activity(analysis, node)
                         : cpu_activity(ut_label_parts(&analysis->labels, node->label).name);
    return path;
}

static void add_interval(struct ut_intervals *intervals, const struct ut_span *span,
                         struct ut_frame *frame)
{
    if (intervals->list.count)
        intervals->unsorted |=
            span->start_ns < intervals->list.items[intervals->list.count - 1].start_ns;
    *UT_PUSH(intervals->list) = (struct ut_interval){span->start_ns, span->end_ns, frame};
}

void ut_tally_add(struct ut_tally *tally, const struct ut_span *span)
{
    struct ut_analysis *analysis = tally->analysis;
    const struct ut_track_info *lane = &analysis->tracks.items[span->track];
    struct ut_range_node *node = span->node;
    struct ut_path *path = node->data ? node->data : add_path(tally, node, lane->gpu);

    struct ut_process *process = lane->process->list ? lane->process : analysis->frames.busiest;
    struct ut_frame *frame = NULL;
    uint32_t number = span->frame;
    if (process) {
        /* A queue that marks no frames calls all its work frame 0. */
        bool numbered =
            process == lane->process && (lane->marks > 1 || process->list == &process->of_queues);
        frame = ut_frames_find(process, span->start_ns, numbered ? number : UT_NO_FRAME);
        if (frame && (frame != &process->unmarked || !numbered || number == UT_NO_FRAME))
            number = frame->number;
        if (frame == &process->unmarked && tally->all_marked)
            frame = NULL;
        ut_worst_add(&analysis->worst, process, span, path->index);
    }
    if (!ut_frames_selects(&analysis->frames, process || number != UT_NO_FRAME ? number : 0))
        return;

    struct ut_observer *observer = analysis->options.observer;
    if (observer && observer->span)
        observer->span(observer, analysis, span, frame);

    uint64_t total_ns = span->end_ns - span->start_ns;
    if (path->by_call)
        ut_series_add(path->by_call, node->count, total_ns);
    if (path->by_frame && frame)
        ut_series_add(path->by_frame, frame->ordinal,
                      analysis->options.for_diff ? total_ns : span->self_ns);
    ut_range_node_add(node, total_ns, span->self_ns);
    ut_distribution_add(&path->range->durations, total_ns, &tally->value_budget);
    analysis->first_ns = UT_MIN(analysis->first_ns, span->start_ns);
    analysis->last_ns = UT_MAX(analysis->last_ns, span->end_ns);
    if (path->activity != UT_ACTIVITY_COUNT && (lane->gpu || lane->feeds_gpu))
        add_interval(&tally->intervals[path->activity], span, frame ? frame : &tally->no_frame);
}

static int compare_starts(const void *left, const void *right)
{
    const struct ut_interval *a = left, *b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void unite(struct ut_intervals *intervals, enum ut_activity activity, uint64_t *total_ns)
{
    if (intervals->unsorted)
        qsort(intervals->list.items, intervals->list.count, sizeof(struct ut_interval),
              compare_starts);
    for (size_t i = 0; i < intervals->list.count; i++) {
        const struct ut_interval *interval = &intervals->list.items[i];
        struct ut_frame *frame = interval->frame;
        uint64_t start_ns = UT_MAX(interval->start_ns, frame->activity[activity].until_ns);
        if (start_ns < interval->end_ns) {
            frame->activity[activity].sum_ns += interval->end_ns - start_ns;
            frame->activity[activity].until_ns = interval->end_ns;
            *total_ns += interval->end_ns - start_ns;
        }
    }
    intervals->list.count = 0;
    intervals->unsorted = false;
}

void ut_tally_end_round(struct ut_tally *tally)
{
    for (enum ut_activity i = 0; i < UT_ACTIVITY_COUNT; i++)
        unite(&tally->intervals[i], i, &tally->analysis->frames.summary.total_ns[i]);
}

static void add_self_times(const struct ut_range_node *node)
{
    for (; node; node = ut_range_node_next(node)) {
        const struct ut_path *path = node->data;
        if (path)
            path->range->self_ns += node->self_ns;
    }
}

static int compare_totals(const void *left, const void *right)
{
    const struct ut_range_stats *a = *(struct ut_range_stats *const *)left;
    const struct ut_range_stats *b = *(struct ut_range_stats *const *)right;
    if (!a->durations.count != !b->durations.count)
        return a->durations.count ? -1 : 1;
    if (a->durations.sum != b->durations.sum)
        return a->durations.sum > b->durations.sum ? -1 : 1;
    return a->label != b->label ? (a->label < b->label ? -1 : 1) : b->gpu - a->gpu;
}

void ut_tally_fini(struct ut_tally *tally)
{
    struct ut_analysis *analysis = tally->analysis;
    struct ut_range_node *roots[] = {&analysis->tree.gpu, &analysis->tree.cpu};
    for (size_t i = 0; i < UT_COUNT(roots); i++) {
        ut_range_node_sort(roots[i]);
        add_self_times(roots[i]);
    }
    analysis->first_ns = UT_MIN(analysis->first_ns, analysis->last_ns);

    struct ut_range_stats **ranges = analysis->ranges.items;
    if (ranges)
        qsort(ranges, analysis->ranges.count, sizeof(struct ut_range_stats *), compare_totals);
    while (ranges && analysis->ranges.count && !ranges[analysis->ranges.count - 1]->durations.count)
        free(ranges[--analysis->ranges.count]);

    free(tally->ranges.items);
    for (size_t i = 0; i < UT_ACTIVITY_COUNT; i++)
        free(tally->intervals[i].list.items);
}
