#include "diff/json.h"

#include "diff/table.h"
#include "report/json.h"

#define CURVE_POINTS 128

/* A row that rests on the fastest tenth is drawn from the middle of that. */
#define FASTEST_QUANTILE 0.06

struct writer {
    struct ut_json *json;
    const struct ut_comparison *comparison;
    bool for_page;
    struct ut_bytes text; /* gathers the next string */
};

static void write_text(struct writer *writer, const char *key)
{
    ut_json_text(writer->json, key, ut_bytes_text(&writer->text));
    ut_bytes_clear(&writer->text);
}

static void write_sentences(struct ut_json *json, const char *key, const ut_sentences *sentences)
{
    ut_json_open(json, key, '[');
    for (size_t i = 0; i < sentences->count; i++)
        ut_json_text(json, NULL, ut_bytes_text(&sentences->items[i]));
    ut_json_close(json, ']');
}

static void write_curves(const struct writer *writer, const struct ut_change *change)
{
    const struct ut_comparison *comparison = writer->comparison;
    struct ut_measures measures =
        ut_change_measures(change, comparison->runs, comparison->per_frame);
    struct ut_curves curves;
    ut_curves_init(&curves, &measures, CURVE_POINTS,
                   change->estimate.basis == UT_BASIS_FASTEST ? FASTEST_QUANTILE : UT_MEDIAN);
    ut_measures_fini(&measures);
    ut_json_open(writer->json, "curves_ns", '[');
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        ut_json_open(writer->json, NULL, '[');
        for (size_t i = 0; i < curves.count; i++)
            ut_json_integer(writer->json, NULL, (uint64_t)curves.means_ns[side][i]);
        ut_json_close(writer->json, ']');
    }
    ut_json_close(writer->json, ']');
}

static void write_for_page(struct writer *writer, const struct ut_change *change)
{
    struct ut_json *json = writer->json;
    struct ut_cells cells = ut_change_cells(change);
    ut_json_open(json, "text", '{');
    ut_append_change_name(change, &writer->text);
    write_text(writer, "name");
    ut_append_remarks(writer->comparison, change, &writer->text);
    write_text(writer, "remarks");
    ut_json_string(json, "outcome", ut_outcome_title(change));
    ut_json_string(json, "change", cells.change.text);
    ut_json_string(json, "interval", cells.interval.text);
    ut_json_string(json, "calls", cells.calls.text);
    ut_json_string(json, "mark", ut_basis_mark(change->estimate.basis));
    ut_json_string(json, "footnote", ut_basis_footnote(change->estimate.basis));
    ut_json_close(json, '}');
    ut_json_bool(json, "waits", !ut_change_is_gated(change));
    ut_json_real(json, "share_percent", 100 * change->share);
    if (change->shape.kind == UT_SHAPE_STRETCH) {
        ut_json_real(json, "from_percent", 100 * change->shape.from);
        ut_json_real(json, "until_percent", 100 * change->shape.until);
    }
    write_curves(writer, change);
}

static void write_result(struct writer *writer, const struct ut_change *change)
{
    static const char *const statuses[] = {
        [UT_SLOWER] = "slower", [UT_FASTER] = "faster", [UT_NEW] = "new",
        [UT_GONE] = "gone",     [UT_NOISE] = "noise",   [UT_TOO_FEW] = "too_rare",
    };
    static const char *const bases[] = {
        [UT_BASIS_MEAN] = "mean",
        [UT_BASIS_WITHOUT_SPIKES] = "without_spikes",
        [UT_BASIS_FASTEST] = "fastest",
        [UT_BASIS_RELATIVE] = "relative",
    };
    struct ut_json *json = writer->json;
    const struct ut_estimate *estimate = &change->estimate;
    ut_json_string(json, "status", statuses[change->outcome]);
    ut_json_integer(json, "before_count", (uint64_t)round(change->calls[UT_BEFORE]));
    ut_json_integer(json, "after_count", (uint64_t)round(change->calls[UT_AFTER]));
    ut_json_real(json, "before_ns", estimate->before_ns);
    ut_json_real(json, "after_ns", estimate->after_ns);
    ut_json_real(json, "change_ns", estimate->after_ns - estimate->before_ns);
    ut_json_real(json, "change_percent", ut_estimate_percent(estimate, 0));
    ut_json_real(json, "low_percent", ut_estimate_percent(estimate, -1));
    ut_json_real(json, "high_percent", ut_estimate_percent(estimate, 1));
    ut_json_bool(json, "trimmed",
                 estimate->basis == UT_BASIS_WITHOUT_SPIKES || estimate->basis == UT_BASIS_FASTEST);
    ut_json_string(json, "basis", bases[estimate->basis]);
    ut_json_bool(json, "fails", change->fails);
    ut_append_when(writer->comparison, change, &writer->text);
    if (writer->text.size)
        write_text(writer, "when");
    if (ut_change_is_edited(change)) {
        ut_work_append_title(change->works[UT_BEFORE], &writer->text);
        write_text(writer, "was");
    }
    if (writer->for_page)
        write_for_page(writer, change);
}

static void write_works(struct writer *writer, const char *key, enum ut_row_kind kind, size_t top)
{
    struct ut_json *json = writer->json;
    const ut_changes *changes = &writer->comparison->changes[kind];
    size_t written[UT_OUTCOME_COUNT] = {0};
    ut_json_open(json, key, '[');
    for (size_t i = 0; i < changes->count; i++) {
        const struct ut_change *change = &changes->items[i];
        const struct ut_work *work = change->works[UT_AFTER];
        if (top && written[change->outcome]++ >= top)
            continue;
        ut_json_open(json, NULL, '{');
        if (kind == UT_ROW_RANGE) {
            ut_json_label(json, &work->owner->labels, work->node->label, work->gpu);
            ut_json_path(json, &work->owner->labels, work->node);
        } else {
            ut_json_text(json, "title", ut_bytes_text(&work->title));
            ut_json_string(json, "domain", work->gpu ? "gpu" : "cpu");
        }
        write_result(writer, change);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

static void write_side(struct writer *writer, enum ut_side side)
{
    struct ut_json *json = writer->json;
    const struct ut_runs *runs = writer->comparison->runs;
    ut_json_open(json, side == UT_BEFORE ? "before" : "after", '{');
    ut_json_trace_members(json, runs->sides[side].items[0]->analysis);
    if (runs->titles[side])
        ut_json_string(json, "command", runs->titles[side]);
    ut_json_integer(json, "runs", runs->sides[side].count);
    ut_append_side(writer->comparison, side, &writer->text);
    write_text(writer, "summary");
    ut_json_close(json, '}');
}

void ut_json_comparison_members(struct ut_json *json, const struct ut_comparison *comparison,
                                size_t top, bool for_page)
{
    static const char *const figure_keys[] = {
        [UT_FRAME_TIME] = "frame_time",          [UT_FRAME_TAIL] = "frame_time_p99",
        [UT_FRAME_GPU_BUSY] = "gpu_busy",        [UT_GPU_TOTAL] = "gpu_total",
        [UT_SUBMISSION_TAIL] = "submission_p99", [UT_CPU_TOTAL] = "cpu_total",
    };
    struct writer writer = {.json = json, .comparison = comparison, .for_page = for_page};
    write_side(&writer, UT_BEFORE);
    write_side(&writer, UT_AFTER);
    ut_append_answer(comparison, &writer.text);
    write_text(&writer, "headline");
    ut_json_bool(json, "comparable", comparison->comparable);
    ut_json_string(json, "per", comparison->per_frame ? "frame" : "call");
    ut_json_integer(json, "confidence_percent", UT_CONFIDENCE_PERCENT);
    ut_json_real(json, "limit_percent", comparison->threshold);
    ut_json_bool(json, "failed", ut_comparison_fails(comparison));
    write_sentences(json, "problems", &comparison->problems);
    ut_sentences warnings = ut_find_warnings(comparison);
    write_sentences(json, "warnings", &warnings);
    ut_sentences_fini(&warnings);

    const ut_changes *figures = &comparison->changes[UT_ROW_FIGURE];
    for (size_t i = 0; i < figures->count; i++) {
        ut_json_open(json, figure_keys[figures->items[i].figure], '{');
        write_result(&writer, &figures->items[i]);
        ut_json_close(json, '}');
    }
    write_works(&writer, "hotspots", UT_ROW_HOTSPOT, top);
    write_works(&writer, "ranges", UT_ROW_RANGE, top);
    ut_bytes_fini(&writer.text);
}
