#include "diff/wording.h"

#include <inttypes.h>

#include "diff/statistics.h"

/* What smaller hotspots do says little about the run as a whole. */
#define LEAST_NOTABLE_SHARE 0.01

const char *ut_outcome_title(const struct ut_change *change)
{
    static const char *const titles[] = {
        [UT_SLOWER] = "Slower", [UT_FASTER] = "Faster",      [UT_NEW] = "New",
        [UT_GONE] = "Gone",     [UT_NOISE] = "Within noise", [UT_TOO_FEW] = "Too rare to judge",
    };
    bool is_tail = change->outcome == UT_TOO_FEW && ut_change_is_tail(change);
    return is_tail ? "Needs several runs" : titles[change->outcome];
}

struct ut_short_text ut_signed_percent(double percent)
{
    struct ut_short_text result;
    snprintf(result.text, sizeof(result.text), "%+.*f%%", fabs(percent) < 999.95,
             fabs(percent) < 0.05 ? 0 : fmin(percent, 1e12));
    return result;
}

void ut_append_side(const struct ut_comparison *comparison, enum ut_side side, struct ut_bytes *out)
{
    const struct ut_runs *runs = comparison->runs;
    size_t count = runs->sides[side].count;
    uint64_t fewest = UINT64_MAX, most = 0, unmatched = 0;
    for (size_t i = 0; i < count; i++) {
        fewest = UT_MIN(fewest, runs->sides[side].items[i]->frames);
        most = UT_MAX(most, runs->sides[side].items[i]->frames);
        unmatched += runs->sides[side].items[i]->unmatched;
    }
    if (runs->titles[side])
        ut_bytes_printf(out, "%s", runs->titles[side]);
    else
        ut_append_run_name(runs, side, 0, out);
    if (!runs->titles[side] && count > 1)
        ut_bytes_printf(out, " and %zu more", count - 1);
    ut_bytes_printf(out, ": ");
    if (count > 1)
        ut_bytes_printf(out, "%zu runs %s ", count, most ? "of" : "with");
    if (fewest != most)
        ut_bytes_printf(out, "%" PRIu64 " to ", fewest);
    ut_bytes_printf(out, "%s", most ? ut_counted(most, "frame").text : "no frames");
    if (unmatched)
        ut_bytes_printf(out, ", %" PRIu64 " unmatched", unmatched);
}

void ut_append_change_name(const struct ut_change *change, struct ut_bytes *out)
{
    static const char *const figures[] = {
        [UT_FRAME_TIME] = "Frame time",
        [UT_FRAME_TAIL] = "Frame time, p99",
        [UT_FRAME_GPU_BUSY] = "GPU busy",
        [UT_GPU_TOTAL] = "Total GPU time",
        [UT_SUBMISSION_TAIL] = "GPU time of a submission, p99",
        [UT_CPU_TOTAL] = "Total time in CPU scopes",
    };
    size_t size = out->size;
    if (change->kind == UT_ROW_FIGURE)
        ut_bytes_printf(out, "%s", figures[change->figure]);
    else
        ut_work_append_title(change->works[UT_AFTER], out);
    if (out->size == size)
        ut_bytes_printf(out, "(no name)");
}

static void append_full_name(const struct ut_change *change, struct ut_bytes *out)
{
    if (change->kind != UT_ROW_FIGURE)
        ut_bytes_printf(out, "%s ", change->gpu ? "GPU" : "CPU");
    ut_append_change_name(change, out);
}

/* Frames go by their numbers in the first of the later runs, and calls count from 1. */
static void append_stretch(const struct ut_comparison *comparison, const struct ut_change *change,
                           struct ut_bytes *out)
{
    const struct ut_run *run = comparison->runs->sides[UT_AFTER].items[0];
    const struct ut_shape *shape = &change->shape;
    const char *step = comparison->per_frame ? "frame" : "call";
    double first = comparison->per_frame ? run->main.first_number : 1;
    double count =
        comparison->per_frame ? run->main.last_number - first + 1 : change->calls[UT_AFTER];
    double from = first + round(shape->from * count),
           last = first + round(shape->until * count) - 1;
    if (shape->until == 1)
        ut_bytes_printf(out, "from %s %.0f on", step, from);
    else if (shape->from == 0)
        ut_bytes_printf(out, "up to %s %.0f", step, last);
    else
        ut_bytes_printf(out, "in %ss %.0f to %.0f", step, from, last);
    ut_bytes_printf(out, " (%s there)", ut_signed_percent(shape->percent).text);
}

void ut_append_when(const struct ut_comparison *comparison, const struct ut_change *change,
                    struct ut_bytes *out)
{
    const struct ut_shape *shape = &change->shape;
    if (shape->kind == UT_SHAPE_THROUGHOUT) {
        ut_bytes_printf(out, "throughout the run");
    } else if (shape->kind == UT_SHAPE_SCATTERED) {
        ut_bytes_printf(out, "in scattered %s", comparison->per_frame ? "frames" : "calls");
    } else if (shape->kind == UT_SHAPE_RAMP) {
        ut_bytes_printf(out, "going from %s at the start to %s at the end",
                        ut_signed_percent(shape->first_percent).text,
                        ut_signed_percent(shape->last_percent).text);
    } else if (shape->kind == UT_SHAPE_STRETCH) {
        ut_bytes_printf(out, "mostly ");
        append_stretch(comparison, change, out);
    }
}

static double percent_with_spikes(const struct ut_change *change)
{
    return 100 * (change->weights_ns[UT_AFTER] / change->weights_ns[UT_BEFORE] - 1);
}

static bool spikes_matter(const struct ut_change *change)
{
    return change->estimate.basis == UT_BASIS_WITHOUT_SPIKES && change->kind != UT_ROW_RANGE &&
           change->share >= LEAST_NOTABLE_SHARE &&
           fabs(percent_with_spikes(change) - ut_estimate_percent(&change->estimate, 0)) >= 5;
}

void ut_append_remarks(const struct ut_comparison *comparison, const struct ut_change *change,
                       struct ut_bytes *out)
{
    const char *joint = "";
    if (ut_change_is_edited(change)) {
        const struct ut_work *before = change->works[UT_BEFORE], *after = change->works[UT_AFTER];
        bool same_title =
            before->kind == UT_ROW_HOTSPOT &&
            ut_text_equal(ut_bytes_text(&before->title), ut_bytes_text(&after->title));
        ut_bytes_printf(out, same_title ? "its shader was edited" : "was ");
        if (!same_title)
            ut_work_append_title(before, out);
        joint = "; ";
    }
    if (change->shape.kind > UT_SHAPE_THROUGHOUT && change->kind != UT_ROW_FIGURE) {
        ut_bytes_printf(out, "%s", joint);
        ut_append_when(comparison, change, out);
        joint = "; ";
    }
    if (!ut_change_is_gated(change) && change->outcome == UT_SLOWER) {
        ut_bytes_printf(out, "%sa wait, which follows from other work", joint);
        joint = "; ";
    }
    if (spikes_matter(change))
        ut_bytes_printf(out, "%s%s with the spikes", joint,
                        ut_signed_percent(percent_with_spikes(change)).text);
}

/* The first change with this outcome, apart from tails and waits. */
static const struct ut_change *find_change(const struct ut_comparison *comparison,
                                           enum ut_row_kind kind, enum ut_outcome outcome)
{
    for (size_t i = 0; i < comparison->changes[kind].count; i++) {
        const struct ut_change *change = &comparison->changes[kind].items[i];
        if (change->outcome == outcome && ut_change_is_gated(change) && !ut_change_is_tail(change))
            return change;
    }
    return NULL;
}

static void append_moved(const struct ut_comparison *comparison, const struct ut_change *change,
                         struct ut_bytes *out)
{
    double percent = ut_estimate_percent(&change->estimate, 0);
    append_full_name(change, out);
    ut_bytes_printf(out, " is %s %s", percent > 0 ? "up" : "down",
                    ut_signed_percent(percent).text + 1);
    if (change->shape.kind != UT_SHAPE_UNKNOWN)
        ut_bytes_printf(out, ", ");
    ut_append_when(comparison, change, out);
    ut_bytes_printf(out, ".");
}

static const struct ut_change *find_failure(const struct ut_comparison *comparison)
{
    for (enum ut_row_kind kind = 0; kind < UT_ROW_KIND_COUNT; kind++) {
        for (size_t i = 0; i < comparison->changes[kind].count; i++) {
            if (comparison->changes[kind].items[i].fails)
                return &comparison->changes[kind].items[i];
        }
    }
    return NULL;
}

/* The change that matters most: the bottom line before its parts, and slower before faster. */
static const struct ut_change *find_lead(const struct ut_comparison *comparison)
{
    for (enum ut_row_kind kind = 0; kind < UT_ROW_KIND_COUNT; kind++) {
        for (enum ut_outcome outcome = UT_SLOWER; outcome <= UT_FASTER; outcome++) {
            const struct ut_change *change = find_change(comparison, kind, outcome);
            if (change)
                return change;
        }
    }
    return find_failure(comparison);
}

static void append_spikes_left_out(const struct ut_comparison *comparison, struct ut_bytes *out)
{
    const struct ut_change *whole = find_change(comparison, UT_ROW_FIGURE, UT_NOISE);
    if (!whole || !spikes_matter(whole))
        return;
    ut_bytes_printf(out, " ");
    append_full_name(whole, out);
    ut_bytes_printf(out, " is %s with a few spikes, which may be chance.",
                    ut_signed_percent(percent_with_spikes(whole)).text);
}

void ut_append_answer(const struct ut_comparison *comparison, struct ut_bytes *out)
{
    const struct ut_change *lead = find_lead(comparison), *failure = find_failure(comparison);
    if (!comparison->comparable) {
        ut_bytes_printf(out, "These traces cannot be compared.");
    } else if (comparison->problems.count) {
        ut_bytes_printf(out, "These figures cannot be trusted.");
    } else if (lead) {
        append_moved(comparison, lead, out);
        if (failure && lead->outcome == UT_FASTER) {
            ut_bytes_printf(out, " But ");
            append_moved(comparison, failure, out);
        } else if (lead->kind != UT_ROW_FIGURE &&
                   find_change(comparison, UT_ROW_FIGURE, UT_NOISE)) {
            ut_bytes_printf(out, " The whole is within noise.");
        }
    } else if (!find_change(comparison, UT_ROW_RANGE, UT_NOISE) &&
               !find_change(comparison, UT_ROW_FIGURE, UT_NOISE)) {
        ut_bytes_printf(out, "There is too little here to tell change from noise.");
    } else {
        bool replaced = find_change(comparison, UT_ROW_HOTSPOT, UT_NEW) ||
                        find_change(comparison, UT_ROW_HOTSPOT, UT_GONE);
        ut_bytes_printf(out, "No time changed beyond noise%s%s.",
                        ut_comparison_least_certain(comparison) ? ", which is high" : "",
                        replaced ? ", but some work is new or gone" : "");
        append_spikes_left_out(comparison, out);
    }
}

bool ut_failure_is_shown(const struct ut_comparison *comparison, const struct ut_change *change)
{
    return change->fails && (change->kind != UT_ROW_RANGE || !comparison->failed_hotspots);
}

void ut_append_failure(const struct ut_comparison *comparison, const struct ut_change *change,
                       struct ut_bytes *out)
{
    append_full_name(change, out);
    ut_bytes_printf(out, " is %.1f%% slower, above the limit of %g%%",
                    ut_estimate_percent(&change->estimate, 0), comparison->threshold);
}

/* An edit seldom moves all work alike, but a machine that is hotter or busier does. */
static void warn_of_common_move(const struct ut_comparison *comparison, ut_sentences *warnings)
{
    const ut_changes *hotspots = &comparison->changes[UT_ROW_HOTSPOT];
    bool gpu = comparison->runs->sides[UT_AFTER].items[0]->gpu_ranges;
    UT_VECTOR(double) percents = {0};
    size_t outcomes[UT_OUTCOME_COUNT] = {0};
    for (size_t i = 0; i < hotspots->count; i++) {
        const struct ut_change *change = &hotspots->items[i];
        double calls_ratio = change->steady_calls[UT_AFTER] / change->steady_calls[UT_BEFORE];
        if (change->gpu == gpu && change->share >= LEAST_NOTABLE_SHARE &&
            isfinite(change->estimate.margin) && fabs(calls_ratio - 1) < 0.02 &&
            ut_change_is_gated(change) && !ut_change_is_edited(change)) {
            double percent = *UT_PUSH(percents) = ut_estimate_percent(&change->estimate, 0);
            outcomes[percent > 2 ? UT_SLOWER : percent < -2 ? UT_FASTER : UT_NOISE]++;
        }
    }
    size_t moved = UT_MAX(outcomes[UT_SLOWER], outcomes[UT_FASTER]);
    if (moved >= 2 && 3 * moved >= 2 * percents.count && find_lead(comparison))
        ut_bytes_printf(UT_PUSH(*warnings),
                        "Work that did not change moved too: %zu of %zu hotspots with the same "
                        "names and calls, typically by %s. The cause may be the machine.",
                        moved, percents.count,
                        ut_signed_percent(ut_median(percents.items, percents.count)).text);
    free(percents.items);
}

static void warn_of_recording(const struct ut_runs *runs, ut_sentences *warnings)
{
    size_t count = 0, serialized = 0;
    bool wrong_period = false;
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t i = 0; i < runs->sides[side].count; i++, count++) {
            serialized += runs->sides[side].items[i]->serialized;
            wrong_period |= runs->sides[side].items[i]->wrong_period;
        }
    }
    if (serialized && serialized < count)
        ut_bytes_printf(UT_PUSH(*warnings),
                        "Only %zu of %zu runs were recorded with --serialize, which changes times.",
                        serialized, count);
    if (wrong_period)
        ut_bytes_printf(UT_PUSH(*warnings),
                        "A GPU's clock ran at another rate than its driver states, so a change in "
                        "GPU time may be the clock's.");
}

ut_sentences ut_find_warnings(const struct ut_comparison *comparison)
{
    ut_sentences warnings = {0};
    if (comparison->problems.count)
        return warnings;
    warn_of_recording(comparison->runs, &warnings);
    const struct ut_change *unsure = ut_comparison_least_certain(comparison);
    bool several = ut_comparison_has_several_runs(comparison);
    if (!several)
        warn_of_common_move(comparison, &warnings);
    if (unsure && !comparison->failures) {
        struct ut_bytes *sentence = UT_PUSH(warnings);
        double percent = ut_estimate_percent(&unsure->estimate, 1);
        ut_bytes_printf(sentence, "The noise is high: it could hide %s in ",
                        percent < 1000 ? ut_signed_percent(percent).text : "almost any change");
        append_full_name(unsure, sentence);
        ut_bytes_printf(sentence, ". More or longer runs, or a quieter machine, would tell.");
    }
    if (!several)
        ut_bytes_printf(
            UT_PUSH(warnings),
            "One run a side cannot show how runs differ by chance: give several (--vs), "
            "or use utrace compare.");
    return warnings;
}
