/* A comparison, as JSON. */
#include "report/json.h"
#include "diff/show.h"

static void write_figures(struct ut_json *json, const struct ut_change *change)
{
    static const char *const statuses[] = {
        [UT_SLOWER] = "slower", [UT_FASTER] = "faster", [UT_NEW] = "new",
        [UT_GONE] = "gone",     [UT_NOISE] = "noise",   [UT_TOO_FEW] = "too_rare",
    };
    const struct ut_estimate *estimate = &change->estimate;
    ut_json_string(json, "status", statuses[change->outcome]);
    ut_json_integer(json, "before_count", change->samples[UT_BEFORE].count);
    ut_json_integer(json, "after_count", change->samples[UT_AFTER].count);
    ut_json_real(json, "before_ns", estimate->before);
    ut_json_real(json, "after_ns", estimate->before + estimate->change);
    ut_json_real(json, "change_ns", estimate->change);
    ut_json_real(json, "change_percent", ut_change_percent(change, estimate->change));
    ut_json_real(json, "low_percent",
                 ut_change_percent(change, estimate->change - estimate->margin));
    ut_json_real(json, "high_percent",
                 ut_change_percent(change, estimate->change + estimate->margin));
    ut_json_bool(json, "trimmed", estimate->trimmed);
    ut_json_bool(json, "fails", change->fails);
}

static void write_ranges(struct ut_json *json, const struct ut_comparison *comparison, size_t top)
{
    size_t written[UT_OUTCOME_COUNT] = {0};
    ut_json_open(json, "ranges", '[');
    for (size_t i = comparison->figure_count; i < comparison->changes.count; i++) {
        const struct ut_change *change = &comparison->changes.items[i];
        if (top && written[change->outcome]++ >= top)
            continue;
        ut_json_open(json, NULL, '{');
        ut_json_label(json, &change->owner->labels, change->node->label, change->gpu);
        ut_json_path(json, &change->owner->labels, change->node);
        write_figures(json, change);
        ut_json_close(json, '}');
    }
    ut_json_close(json, ']');
}

void ut_print_comparison_json(const struct ut_comparison *comparison, size_t top, FILE *out)
{
    struct ut_json json = {.out = out, .text_limit = SIZE_MAX};
    ut_json_open(&json, NULL, '{');
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        ut_json_open(&json, side == UT_BEFORE ? "before" : "after", '{');
        ut_json_trace_members(&json, comparison->sides[side]);
        ut_json_close(&json, '}');
    }
    ut_json_string(&json, "per", comparison->per_frame ? "frame" : "call");
    ut_json_integer(&json, "confidence_percent", UT_CONFIDENCE_PERCENT);
    ut_json_bool(&json, "failed", comparison->failures);
    for (size_t i = 0; i < comparison->figure_count; i++) {
        const struct ut_change *change = &comparison->changes.items[i];
        ut_json_open(&json, change->gpu ? "gpu_busy" : "frame_time", '{');
        write_figures(&json, change);
        ut_json_close(&json, '}');
    }
    write_ranges(&json, comparison, top);
    ut_json_close(&json, '}');
}
