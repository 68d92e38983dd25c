#include "diff/comparison.h"

#include <math.h>

/* Two runs of one program differ by about this much, in ways that neither shows from inside. */
#define LEAST_PERCENT 1.0

/* Of all the time of the GPU, or of the CPU. */
#define LEAST_PART_OF_WHOLE 0.0005

static struct ut_sample sample_of(const struct ut_comparison *comparison, enum ut_side side,
                                  const struct ut_range_node *node)
{
    if (!node || !node->count)
        return (struct ut_sample){0};
    const struct ut_path *path = node->data;
    if (comparison->per_frame)
        return (struct ut_sample){path->by_frame, comparison->sides[side]->frames.summary.count,
                                  node->count, node->total_ns};
    return (struct ut_sample){path->by_call, node->count, node->count, node->total_ns};
}

static const struct ut_range_node *root_of(const struct ut_analysis *analysis, bool gpu)
{
    return gpu ? &analysis->tree.gpu : &analysis->tree.cpu;
}

static const struct ut_range_node *counterpart(const struct ut_range_tree *tree,
                                               const struct ut_range_node *node,
                                               const struct ut_range_tree *other_tree,
                                               const struct ut_range_node *other_parent)
{
    uint32_t label = UT_OTHER_LABEL;
    if (node->label != UT_OTHER_LABEL) {
        label = ut_intern_find(&other_tree->labels, ut_range_tree_text(tree, node->label));
        if (!label)
            return NULL;
    }
    return other_parent ? ut_range_tree_find(other_tree, other_parent, label) : NULL;
}

static void add_path(struct ut_comparison *comparison, enum ut_side side, bool gpu,
                     const struct ut_range_node *node, const struct ut_range_node *other)
{
    struct ut_change *change = UT_PUSH(comparison->changes);
    *change = (struct ut_change){.owner = comparison->sides[side], .node = node, .gpu = gpu};
    change->samples[side] = sample_of(comparison, side, node);
    change->samples[!side] = sample_of(comparison, !side, other);
    change->least_ns = LEAST_PART_OF_WHOLE * (double)root_of(change->owner, gpu)->weight_ns /
                       (double)change->samples[side].steps;
}

/* The earlier side adds all its paths, and the later one those that are new. */
static void add_paths(struct ut_comparison *comparison, enum ut_side side, bool gpu,
                      const struct ut_range_node *parent, const struct ut_range_node *other_parent)
{
    for (const struct ut_range_node *node = parent->first_child; node; node = node->next_sibling) {
        const struct ut_range_node *other = counterpart(
            &comparison->sides[side]->tree, node, &comparison->sides[!side]->tree, other_parent);
        if (node->count && (side == UT_BEFORE || !other || !other->count))
            add_path(comparison, side, gpu, node, other);
        add_paths(comparison, side, gpu, node, other);
    }
}

static struct ut_sample sample_of_frames(const struct ut_analysis *analysis, bool gpu)
{
    const struct ut_frame_summary *frames = &analysis->frames.summary;
    const struct ut_distribution *values = gpu ? &frames->activity[UT_GPU_BUSY] : &frames->time;
    return (struct ut_sample){gpu ? &frames->gpu_series : &frames->time_series, values->count,
                              values->count, values->sum};
}

static void add_figure(struct ut_comparison *comparison, const char *title, bool gpu)
{
    struct ut_change change = {
        .title = title,
        .gpu = gpu,
        .samples = {sample_of_frames(comparison->sides[UT_BEFORE], gpu),
                    sample_of_frames(comparison->sides[UT_AFTER], gpu)},
    };
    if (change.samples[UT_BEFORE].total_ns && change.samples[UT_AFTER].total_ns)
        *UT_PUSH(comparison->changes) = change;
    comparison->figure_count = comparison->changes.count;
}

static bool may_matter(const struct ut_change *change)
{
    double before = ut_sample_mean(&change->samples[UT_BEFORE]);
    double after = ut_sample_mean(&change->samples[UT_AFTER]);
    return before > 0 && after > 0 && fmax(before, after) >= change->least_ns;
}

static enum ut_outcome outcome_of(const struct ut_change *change, double least_percent)
{
    const struct ut_estimate *estimate = &change->estimate;
    if (!change->samples[UT_BEFORE].count)
        return UT_NEW;
    if (!change->samples[UT_AFTER].count)
        return UT_GONE;
    if (isinf(estimate->margin))
        return UT_TOO_FEW;
    double size = fabs(estimate->change);
    if (size <= estimate->margin || size < change->least_ns ||
        ut_change_percent(change, size - estimate->margin) < least_percent)
        return UT_NOISE;
    return estimate->change > 0 ? UT_SLOWER : UT_FASTER;
}

/* The risk is shared out among the changes, so that many ranges give no more false alarms. */
static void judge(struct ut_comparison *comparison)
{
    size_t candidates = 0;
    for (size_t i = 0; i < comparison->changes.count; i++)
        candidates += may_matter(&comparison->changes.items[i]);
    struct ut_estimator estimator = {
        .risk = (100 - UT_CONFIDENCE_PERCENT) / 100.0 / (double)UT_MAX(candidates, 1),
    };
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct ut_change *change = &comparison->changes.items[i];
        change->estimate =
            ut_estimate_change(&estimator, &change->samples[UT_BEFORE], &change->samples[UT_AFTER]);
        change->outcome = outcome_of(change, fmin(LEAST_PERCENT, comparison->threshold));
        comparison->outcomes[change->outcome] += i >= comparison->figure_count;
    }
}

/* Where nothing has enough values for an interval, the gate goes by the bare figures. */
static void apply_gate(struct ut_comparison *comparison)
{
    const size_t *outcomes = comparison->outcomes;
    bool none_judged = !outcomes[UT_SLOWER] && !outcomes[UT_FASTER] && !outcomes[UT_NOISE];
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct ut_change *change = &comparison->changes.items[i];
        change->fails =
            (change->outcome == UT_SLOWER || (change->outcome == UT_TOO_FEW && none_judged)) &&
            ut_change_percent(change, change->estimate.change) > comparison->threshold;
        comparison->failures += change->fails;
    }
}

static int compare_changes(const void *left, const void *right)
{
    const struct ut_change *a = left, *b = right;
    if (a->outcome != b->outcome)
        return a->outcome < b->outcome ? -1 : 1;
    double size_a = fabs(a->estimate.change), size_b = fabs(b->estimate.change);
    if (size_a != size_b)
        return size_a > size_b ? -1 : 1;
    const struct ut_path *path_a = a->node->data, *path_b = b->node->data;
    return (path_a->index > path_b->index) - (path_a->index < path_b->index);
}

void ut_compare(struct ut_comparison *comparison)
{
    const struct ut_analysis *const *sides = comparison->sides;
    comparison->per_frame =
        sides[UT_BEFORE]->frames.summary.count > 1 && sides[UT_AFTER]->frames.summary.count > 1;
    if (comparison->per_frame) {
        add_figure(comparison, "Frame time", false);
        add_figure(comparison, "GPU busy", true);
    }
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (int gpu = 0; gpu < 2; gpu++)
            add_paths(comparison, side, gpu, root_of(sides[side], gpu), root_of(sides[!side], gpu));
    }
    judge(comparison);
    apply_gate(comparison);

    size_t paths = comparison->changes.count - comparison->figure_count;
    if (paths)
        qsort(comparison->changes.items + comparison->figure_count, paths, sizeof(struct ut_change),
              compare_changes);
}
