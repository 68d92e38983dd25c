#include "analysis/findings.h"

#include <stdarg.h>
#include <stdio.h>

#define SATURATED_PERCENT 80
#define MOSTLY_PERCENT 50

/* A cause explains at least this part of a frame's delay. */
#define LEAST_CAUSE 0.1

/* The causes inside a range stand for it where they explain this part of its own delay. */
#define ENOUGH_EXPLAINED 0.8

static UT_PRINTF(2, 3) void add_evidence(struct ut_verdict *verdict, const char *format, ...)
{
    size_t used = strlen(verdict->evidence);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->evidence + used, sizeof(verdict->evidence) - used, format, arguments);
    va_end(arguments);
}

/* Of a typical frame; of the whole run where no frame has a time. */
static double percent_of_time(const struct ut_analysis *analysis, enum ut_activity activity)
{
    const struct ut_frame_summary *frames = &analysis->frames.summary;
    uint64_t part_ns = frames->total_ns[activity];
    uint64_t whole_ns = analysis->last_ns - analysis->first_ns;
    if (frames->time.count) {
        part_ns = ut_distribution_percentiles(&frames->activity[activity]).median;
        whole_ns = ut_distribution_percentiles(&frames->time).median;
    }
    return whole_ns ? 100.0 * (double)UT_MIN(part_ns, whole_ns) / (double)whole_ns : 0;
}

static enum ut_bound judge(double busy, double for_gpu, double for_display)
{
    if (busy >= SATURATED_PERCENT)
        return UT_BOUND_GPU;
    if (for_gpu + for_display < MOSTLY_PERCENT)
        return UT_BOUND_CPU;
    return busy >= MOSTLY_PERCENT ? UT_BOUND_GPU : UT_BOUND_DISPLAY;
}

struct ut_verdict ut_find_verdict(const struct ut_analysis *analysis)
{
    static const char *const titles[] = {
        [UT_BOUND_GPU] = "GPU-bound",
        [UT_BOUND_CPU] = "CPU-bound",
        [UT_BOUND_DISPLAY] = "Held back by the display",
    };
    if (!analysis->ranges.count)
        return (struct ut_verdict){UT_BOUND_UNKNOWN, "Nothing timed",
                                   "the trace has no finished range or scope"};
    if (!analysis->tree.gpu.first_child)
        return (struct ut_verdict){UT_BOUND_UNKNOWN, "CPU only", "the trace has no GPU work"};

    const struct ut_frame_summary *frames = &analysis->frames.summary;
    double busy = percent_of_time(analysis, UT_GPU_BUSY);
    double for_gpu = percent_of_time(analysis, UT_WAIT_FOR_GPU);
    double for_display = percent_of_time(analysis, UT_WAIT_FOR_DISPLAY);
    struct ut_verdict verdict = {.bound = judge(busy, for_gpu, for_display)};
    verdict.title = titles[verdict.bound];
    if (verdict.bound == UT_BOUND_DISPLAY && !frames->total_ns[UT_WAIT_FOR_DISPLAY]) {
        verdict.bound = UT_BOUND_UNKNOWN;
        verdict.title = "Waiting on untraced work";
    }

    add_evidence(&verdict, "the GPU was busy for %.0f%% of %s", busy,
                 frames->time.count ? "a typical frame" : "the run");
    if (frames->total_ns[UT_WAIT_FOR_GPU] || frames->total_ns[UT_WAIT_FOR_DISPLAY]) {
        add_evidence(&verdict, "; the CPU waited %.0f%% for it", for_gpu);
        if (frames->total_ns[UT_WAIT_FOR_DISPLAY])
            add_evidence(&verdict, " and %.0f%% to present", for_display);
    } else if (verdict.bound == UT_BOUND_CPU) {
        verdict.title = "Probably CPU-bound";
        add_evidence(&verdict, "; no waits were traced, so it may be vsync");
    }
    return verdict;
}

static uint64_t typical_self_ns(const struct ut_analysis *analysis,
                                const struct ut_range_node *node)
{
    const struct ut_path *path = node->data;
    uint64_t frames = analysis->frames.summary.count;
    if (!path->by_frame)
        return node->count * 2 < frames ? 0 : node->self_ns / frames;
    double means[UT_SERIES_BLOCKS];
    size_t count = ut_series_means(path->by_frame, frames, means, UT_COUNT(means));
    ut_sort_means(means, count);
    return (uint64_t)means[(count - 1) / 2];
}

static uint64_t excess_ns(const struct ut_cause *cause)
{
    return cause->time_ns - UT_MIN(cause->typical_ns, cause->time_ns);
}

struct search {
    const struct ut_analysis *analysis;
    const struct ut_worst_frame *frame;
    double least_ns;
    UT_VECTOR(struct ut_cause) found;
};

/* Returns the time of the paths at and below `node` that ran in the frame. */
static struct ut_cause search_below(struct search *search, const struct ut_range_node *node)
{
    const struct ut_path *path = node->data;
    struct ut_cause sum = {.node = node};
    if (path && path->index < search->frame->self_ns.capacity)
        sum.time_ns = search->frame->self_ns.items[path->index];
    if (sum.time_ns)
        sum.typical_ns = typical_self_ns(search->analysis, node);

    size_t first = search->found.count;
    for (const struct ut_range_node *child = node->first_child; child;
         child = child->next_sibling) {
        struct ut_cause inside = search_below(search, child);
        sum.time_ns += inside.time_ns;
        sum.typical_ns += inside.typical_ns;
    }
    double delay_ns = (double)excess_ns(&sum), explained_ns = 0;
    for (size_t i = first; i < search->found.count; i++)
        explained_ns += (double)excess_ns(&search->found.items[i]);
    if (path && delay_ns > search->least_ns && explained_ns < ENOUGH_EXPLAINED * delay_ns) {
        search->found.count = first;
        *UT_PUSH(search->found) = sum;
    }
    return sum;
}

static bool is_wait(const struct ut_cause *cause)
{
    const struct ut_path *path = cause->node->data;
    return path->activity == UT_WAIT_FOR_GPU || path->activity == UT_WAIT_FOR_DISPLAY;
}

/* A longer wait is a symptom, and comes after the work. */
static int compare_causes(const void *left, const void *right)
{
    const struct ut_cause *a = left, *b = right;
    if (is_wait(a) != is_wait(b))
        return is_wait(a) ? 1 : -1;
    return (excess_ns(a) < excess_ns(b)) - (excess_ns(a) > excess_ns(b));
}

size_t ut_find_causes(const struct ut_analysis *analysis, const struct ut_worst_frame *frame,
                      struct ut_cause causes[UT_MAX_CAUSES])
{
    uint64_t typical_ns = ut_distribution_percentiles(&analysis->frames.summary.time).median;
    if (frame->time_ns <= typical_ns)
        return 0;
    struct search search = {.analysis = analysis,
                            .frame = frame,
                            .least_ns = (double)(frame->time_ns - typical_ns) * LEAST_CAUSE};
    search_below(&search, &analysis->tree.gpu);
    search_below(&search, &analysis->tree.cpu);

    size_t count = UT_MIN(search.found.count, UT_MAX_CAUSES);
    if (count) {
        qsort(search.found.items, search.found.count, sizeof(*causes), compare_causes);
        memcpy(causes, search.found.items, count * sizeof(*causes));
    }
    free(search.found.items);
    return count;
}

static int compare_orders(const void *left, const void *right)
{
    const struct ut_row *a = left, *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct ut_row *a = left, *b = right;
    return a->rank_ns != b->rank_ns ? (a->rank_ns > b->rank_ns ? -1 : 1) : compare_orders(a, b);
}

/* A child ranks no higher than its parent. A path with nothing at or below it gets no row. */
static void add_rows(struct ut_rows *rows, const struct ut_range_node *parent, uint64_t ceiling_ns)
{
    for (const struct ut_range_node *node = parent->first_child; node; node = node->next_sibling) {
        size_t order = rows->list.count;
        uint64_t rank_ns = UT_MIN(node->weight_ns, ceiling_ns);
        *UT_PUSH(rows->list) = (struct ut_row){node, rank_ns, order};
        add_rows(rows, node, rank_ns);
        if (!node->count && rows->list.count == order + 1)
            rows->list.count--;
    }
}

struct ut_rows ut_find_rows(const struct ut_range_node *root, size_t limit)
{
    struct ut_rows rows = {0};
    add_rows(&rows, root, UINT64_MAX);
    if (rows.list.count > limit) {
        qsort(rows.list.items, rows.list.count, sizeof(struct ut_row), compare_ranks);
        rows.hidden = rows.list.count - limit;
        rows.list.count = limit;
        qsort(rows.list.items, limit, sizeof(struct ut_row), compare_orders);
    }
    return rows;
}
