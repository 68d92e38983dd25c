#include "diff/comparison.h"

#include "diff/between_runs.h"
#include "diff/slowness.h"
#include "diff/within_runs.h"

/* Two runs of one program differ by about this much, in ways that neither shows from inside. */
#define LEAST_PERCENT 1.0

/* A change of a smaller part of all the GPU's time, or the CPU's, is lost in the whole. */
#define LEAST_SHARE 0.0005

/* A regression of this size must not hide in the noise, where the threshold is less than half. */
#define HIDDEN_PERCENT 15.0

/* Finding a shape takes a millisecond, so only the largest changes get one. */
#define MAX_SHAPES 100

static double mean_value(const struct ut_measures *measures, enum ut_side side)
{
    double sum = 0;
    for (size_t run = 0; run < measures->counts[side]; run++)
        sum += ut_measure_value(&measures->runs[side][run]);
    return sum / (double)measures->counts[side];
}

static void add_figures(struct ut_comparison *comparison)
{
    enum ut_figure first = comparison->per_frame ? UT_FRAME_TIME : UT_GPU_TOTAL;
    enum ut_figure end = comparison->per_frame ? UT_GPU_TOTAL : UT_FIGURE_COUNT;
    for (enum ut_figure figure = first; figure < end; figure++) {
        struct ut_change change = {
            .kind = UT_ROW_FIGURE,
            .figure = figure,
            .gpu = figure >= UT_FRAME_GPU_BUSY && figure != UT_CPU_TOTAL,
            .share = 1,
        };
        struct ut_measures measures =
            ut_change_measures(&change, comparison->runs, comparison->per_frame);
        for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
            change.weights_ns[side] = mean_value(&measures, side);
            for (size_t run = 0; run < measures.counts[side]; run++)
                change.calls[side] +=
                    (double)measures.runs[side][run].calls / (double)measures.counts[side];
        }
        ut_measures_fini(&measures);
        ut_changes *figures = &comparison->changes[UT_ROW_FIGURE];
        /* Beside GPU work, a run's CPU total is mostly start-up. */
        if (change.weights_ns[UT_BEFORE] > 0 && change.weights_ns[UT_AFTER] > 0 &&
            (figure != UT_CPU_TOTAL || !figures->count))
            *UT_PUSH(*figures) = change;
    }
}

static void weigh(const struct ut_comparison *comparison, struct ut_change *change)
{
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        size_t count = comparison->runs->sides[side].count;
        for (size_t i = 0; i < count; i++) {
            const struct ut_run *run = comparison->runs->sides[side].items[i];
            const struct ut_sample *sample = ut_work_sample(change->works[side], side, i);
            if (!sample)
                continue;
            bool per_frame = comparison->per_frame;
            const struct ut_totals *totals = per_frame ? &sample->steady : &sample->whole;
            double divisor = (double)count * (per_frame ? (double)run->main.count : 1);
            change->calls[side] += (double)sample->whole.calls / (double)count;
            change->steady_calls[side] += (double)totals->calls / divisor;
            change->weights_ns[side] += (double)totals->ns / divisor;
        }
    }
}

static double larger_weight(const struct ut_change *change)
{
    return fmax(change->weights_ns[UT_BEFORE], change->weights_ns[UT_AFTER]);
}

static void add_works(struct ut_comparison *comparison)
{
    double wholes_ns[2] = {0}; /* of the CPU and of the GPU */
    for (enum ut_row_kind kind = UT_ROW_HOTSPOT; kind <= UT_ROW_RANGE; kind++) {
        ut_changes *changes = &comparison->changes[kind];
        ut_changes_add_works(changes, comparison->runs, kind);
        for (size_t i = 0; i < changes->count; i++) {
            struct ut_change *change = &changes->items[i];
            weigh(comparison, change);
            if (kind == UT_ROW_HOTSPOT)
                wholes_ns[change->gpu] += change->weights_ns[UT_BEFORE];
        }
        /* A few traced scopes are not all that the CPU does in a frame. */
        const ut_changes *figures = &comparison->changes[UT_ROW_FIGURE];
        if (comparison->per_frame && figures->count)
            wholes_ns[0] = fmax(wholes_ns[0], figures->items[0].weights_ns[UT_BEFORE]);
        for (size_t i = 0; i < changes->count; i++)
            changes->items[i].share =
                larger_weight(&changes->items[i]) / fmax(wholes_ns[changes->items[i].gpu], 1);
    }
}

static void estimate(const struct ut_comparison *comparison, struct ut_change *change,
                     const double *slowness, struct ut_risk *risk)
{
    struct ut_measures measures =
        ut_change_measures(change, comparison->runs, comparison->per_frame);
    struct ut_run_context context = {.alternated = comparison->runs->alternated};
    if (slowness && change->kind != UT_ROW_FIGURE) {
        context.slowness[UT_BEFORE] = slowness;
        context.slowness[UT_AFTER] = slowness + measures.counts[UT_BEFORE];
    }
    if (!comparison->comparable || change->weights_ns[UT_BEFORE] <= 0 ||
        change->weights_ns[UT_AFTER] <= 0)
        change->estimate =
            (struct ut_estimate){mean_value(&measures, UT_BEFORE), mean_value(&measures, UT_AFTER),
                                 INFINITY, UT_BASIS_MEAN};
    else if (ut_comparison_has_several_runs(comparison))
        change->estimate = ut_estimate_between_runs(&measures, &context, risk);
    else
        change->estimate = ut_estimate_within_runs(&measures, risk);
    ut_measures_fini(&measures);
}

/* A run's total has no noise of its own to go by, so its estimate is the sum of its hotspots'. It
 * has no interval where most of its change comes from hotspots that have none. */
static void add_up_total(const struct ut_comparison *comparison, struct ut_change *total)
{
    const ut_changes *hotspots = &comparison->changes[UT_ROW_HOTSPOT];
    struct ut_estimate sum = {0};
    double unsure_ns = 0, margin_ns = 0;
    for (size_t i = 0; i < hotspots->count; i++) {
        const struct ut_change *part = &hotspots->items[i];
        if (part->gpu != total->gpu || !ut_change_is_gated(part))
            continue;
        sum.before_ns += part->estimate.before_ns;
        sum.after_ns += part->estimate.after_ns;
        sum.basis = UT_MAX(sum.basis, part->estimate.basis);
        if (part->outcome == UT_TOO_FEW)
            unsure_ns += fabs(part->estimate.after_ns - part->estimate.before_ns);
        else if (isfinite(part->estimate.margin))
            margin_ns += part->estimate.margin * part->estimate.after_ns;
    }
    bool unsure = unsure_ns > fmax(fabs(sum.after_ns - sum.before_ns) / 2, margin_ns);
    sum.margin = unsure ? INFINITY : (margin_ns + unsure_ns) / sum.after_ns;
    total->estimate = sum;
}

static enum ut_outcome outcome_of(const struct ut_comparison *comparison,
                                  const struct ut_change *change)
{
    const struct ut_estimate *estimate = &change->estimate;
    if (change->calls[UT_BEFORE] == 0)
        return UT_NEW;
    if (change->calls[UT_AFTER] == 0)
        return UT_GONE;
    if (comparison->comparable && change->steady_calls[UT_BEFORE] > 0 && larger_weight(change) == 0)
        return UT_NOISE;
    if (isinf(estimate->margin))
        return UT_TOO_FEW;
    double least_percent = fmin(LEAST_PERCENT, comparison->threshold);
    double log_ratio = ut_estimate_log_ratio(estimate);
    double share = change->share;
    if (estimate->basis == UT_BASIS_WITHOUT_SPIKES &&
        (comparison->per_frame || change->kind != UT_ROW_RANGE))
        share *= fmax(estimate->before_ns, estimate->after_ns) / larger_weight(change);
    if (share * -expm1(-fabs(log_ratio)) < LEAST_SHARE)
        return UT_NOISE;
    if (ut_estimate_percent(estimate, -1) > least_percent)
        return UT_SLOWER;
    return ut_estimate_percent(estimate, 1) < -least_percent ? UT_FASTER : UT_NOISE;
}

/* The risk is shared out among the rows, so that many of them give no more false alarms. Major
 * work gets half of it, so that a crowd of tiny ranges does not blur its intervals. */
static void judge(struct ut_comparison *comparison, enum ut_row_kind kind, double *slowness[2])
{
    ut_changes *changes = &comparison->changes[kind];
    size_t counts[2] = {0}; /* of minor and of major rows */
    for (size_t i = 0; i < changes->count; i++)
        counts[changes->items[i].share >= UT_MAJOR_SHARE] += changes->items[i].share >= LEAST_SHARE;
    bool several = ut_comparison_has_several_runs(comparison);
    double chance = (100 - UT_CONFIDENCE_PERCENT) / 100.0 / comparison->looks /
                    (several ? UT_BETWEEN_RUNS_ESTIMATES : 1) / (counts[0] && counts[1] ? 2 : 1);
    struct ut_risk risks[] = {{.chance = chance / (double)UT_MAX(counts[0], 1)},
                              {.chance = chance / (double)UT_MAX(counts[1], 1)}};
    for (size_t i = 0; i < changes->count; i++) {
        struct ut_change *change = &changes->items[i];
        estimate(comparison, change, slowness[change->gpu],
                 &risks[change->share >= UT_MAJOR_SHARE]);
        if (kind == UT_ROW_FIGURE && comparison->comparable && !comparison->per_frame && !several &&
            !ut_change_is_tail(change))
            add_up_total(comparison, change);
        change->outcome = outcome_of(comparison, change);
    }
}

static bool fails_gate(const struct ut_comparison *comparison, const struct ut_change *change,
                       bool none_judged)
{
    double threshold = comparison->threshold;
    if (!comparison->comparable || !ut_change_is_gated(change) ||
        !(ut_estimate_percent(&change->estimate, 0) > threshold))
        return false;
    double growth_ns = change->weights_ns[UT_AFTER] - change->weights_ns[UT_BEFORE];
    /* Fewer calls that each take longer are no regression, unless their total grew too. */
    if (change->kind == UT_ROW_RANGE && !comparison->per_frame &&
        100 * growth_ns <= threshold * change->weights_ns[UT_BEFORE])
        return false;
    if (change->outcome != UT_TOO_FEW || ut_change_is_tail(change))
        return change->outcome == UT_SLOWER;
    /* What has no interval goes by its bare figures, if it alone takes the GPU over the limit. */
    return none_judged ||
           (change->gpu && 100 * change->share * growth_ns / larger_weight(change) > threshold);
}

static void apply_gate(struct ut_comparison *comparison)
{
    const ut_changes *ranges = &comparison->changes[UT_ROW_RANGE];
    bool none_judged = true;
    for (size_t i = 0; i < ranges->count; i++)
        none_judged &= isinf(ranges->items[i].estimate.margin) != 0;
    for (enum ut_row_kind kind = 0; kind < UT_ROW_KIND_COUNT; kind++) {
        for (size_t i = 0; i < comparison->changes[kind].count; i++) {
            struct ut_change *change = &comparison->changes[kind].items[i];
            change->fails = fails_gate(comparison, change, none_judged);
            comparison->failures += change->fails;
            comparison->failed_hotspots += change->fails && kind == UT_ROW_HOTSPOT;
        }
    }
}

/* What changed is ranked by the size of its change, and what did not by its own size. */
static double rank_of(const struct ut_change *change)
{
    if (change->outcome == UT_NOISE)
        return larger_weight(change);
    double log_ratio = ut_estimate_log_ratio(&change->estimate);
    return larger_weight(change) * -expm1(-fabs(log_ratio));
}

static int compare_changes(const void *left, const void *right)
{
    const struct ut_change *a = left, *b = right;
    if (a->outcome != b->outcome)
        return a->outcome < b->outcome ? -1 : 1;
    if (ut_change_is_gated(a) != ut_change_is_gated(b))
        return ut_change_is_gated(a) ? -1 : 1;
    if (rank_of(a) != rank_of(b))
        return rank_of(a) > rank_of(b) ? -1 : 1;
    return a->works[UT_AFTER]->index < b->works[UT_AFTER]->index ? -1 : 1;
}

static void find_shapes(const struct ut_comparison *comparison, ut_changes *changes)
{
    for (size_t i = 0; i < UT_MIN(changes->count, MAX_SHAPES); i++) {
        struct ut_change *change = &changes->items[i];
        /* Without frames, the curves show the time per call, and not a change in their number. */
        if (change->outcome > UT_FASTER || change->estimate.basis >= UT_BASIS_FASTEST ||
            (!comparison->per_frame && change->calls[UT_BEFORE] != change->calls[UT_AFTER]))
            continue;
        struct ut_measures measures =
            ut_change_measures(change, comparison->runs, comparison->per_frame);
        struct ut_curves curves;
        ut_curves_init(&curves, &measures, UT_MAX_BLOCKS, UT_MEDIAN);
        /* The frames of several processes are not in the order of time. */
        if (!comparison->per_frame || measures.runs[UT_AFTER]->scale == 1)
            change->shape = ut_find_shape(&curves, ut_estimate_log_ratio(&change->estimate));
        ut_measures_fini(&measures);
    }
}

static bool all_have_frames(const struct ut_runs *runs)
{
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t i = 0; i < runs->sides[side].count; i++) {
            if (!ut_run_has_frames(runs->sides[side].items[i]))
                return false;
        }
    }
    return true;
}

void ut_compare(struct ut_comparison *comparison)
{
    comparison->comparable = ut_find_problems(comparison->runs, &comparison->problems);
    comparison->per_frame = all_have_frames(comparison->runs);
    add_figures(comparison);
    add_works(comparison);

    double *slowness[2];
    for (int gpu = 0; gpu < 2; gpu++)
        slowness[gpu] = ut_find_slowness(&comparison->changes[UT_ROW_HOTSPOT], comparison->runs,
                                         comparison->per_frame, gpu);
    judge(comparison, UT_ROW_RANGE, slowness);
    judge(comparison, UT_ROW_HOTSPOT, slowness);
    judge(comparison, UT_ROW_FIGURE, slowness);
    free(slowness[0]);
    free(slowness[1]);
    apply_gate(comparison);

    for (enum ut_row_kind kind = 0; kind < UT_ROW_KIND_COUNT; kind++) {
        ut_changes *changes = &comparison->changes[kind];
        if (kind != UT_ROW_FIGURE && changes->count)
            qsort(changes->items, changes->count, sizeof(*changes->items), compare_changes);
        find_shapes(comparison, changes);
    }
}

const struct ut_change *ut_comparison_least_certain(const struct ut_comparison *comparison)
{
    const struct ut_change *worst = NULL;
    double worst_percent =
        fmax(HIDDEN_PERCENT, isfinite(comparison->threshold) ? 2 * comparison->threshold : 0);
    for (enum ut_row_kind kind = UT_ROW_FIGURE; kind <= UT_ROW_HOTSPOT; kind++) {
        for (size_t i = 0; i < comparison->changes[kind].count; i++) {
            const struct ut_change *change = &comparison->changes[kind].items[i];
            double percent = ut_estimate_percent(&change->estimate, 1);
            if (change->outcome == UT_NOISE && change->share >= UT_MAJOR_SHARE &&
                ut_change_is_gated(change) && !ut_change_is_tail(change) &&
                percent > worst_percent) {
                worst = change;
                worst_percent = percent;
            }
        }
    }
    return worst;
}

void ut_comparison_fini(struct ut_comparison *comparison)
{
    for (enum ut_row_kind kind = 0; kind < UT_ROW_KIND_COUNT; kind++)
        free(comparison->changes[kind].items);
    ut_sentences_fini(&comparison->problems);
}
