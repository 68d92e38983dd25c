#include "diff/table.h"

#define CHANGES_SHOWN 8
#define OTHERS_SHOWN 4

static struct ut_short_text calls_text(double calls)
{
    struct ut_short_text result;
    snprintf(result.text, sizeof(result.text), calls < 99.5 ? "%.3g" : "%.0f", calls);
    return result;
}

/* A percentage of more than five digits would not fit its column, so it is written as a factor. */
static struct ut_short_text change_text(double percent)
{
    if (percent < 99999.5)
        return ut_signed_percent(percent);
    struct ut_short_text result;
    double factor = 1 + percent / 100;
    snprintf(result.text, sizeof(result.text), factor < 9999999.5 ? "x%.0f" : "x%.0e", factor);
    return result;
}

struct ut_cells ut_change_cells(const struct ut_change *change)
{
    const struct ut_estimate *estimate = &change->estimate;
    struct ut_cells cells = {.before = {"-"}, .after = {"-"}};
    if (change->outcome != UT_NEW)
        cells.before = ut_duration(estimate->before_ns);
    if (change->outcome != UT_GONE)
        cells.after = ut_duration(estimate->after_ns);
    if (change->outcome != UT_GONE && estimate->before_ns > 0)
        cells.change = change_text(ut_estimate_percent(estimate, 0));
    if (isfinite(estimate->margin))
        snprintf(cells.interval.text, sizeof(cells.interval.text), "%.20s to %.20s",
                 change_text(ut_estimate_percent(estimate, -1)).text,
                 change_text(ut_estimate_percent(estimate, 1)).text);
    if (change->kind == UT_ROW_FIGURE)
        return cells;
    struct ut_short_text before = calls_text(change->steady_calls[UT_BEFORE]);
    cells.calls = calls_text(change->steady_calls[UT_AFTER]);
    if (strcmp(before.text, cells.calls.text) != 0)
        snprintf(cells.calls.text, sizeof(cells.calls.text), "%.20s -> %.20s", before.text,
                 calls_text(change->steady_calls[UT_AFTER]).text);
    return cells;
}

const char *ut_basis_mark(enum ut_basis basis)
{
    static const char *const marks[] = {"", "*", "^", "~"};
    return marks[basis];
}

const char *ut_basis_footnote(enum ut_basis basis)
{
    static const char *const footnotes[] = {
        [UT_BASIS_MEAN] = "",
        [UT_BASIS_WITHOUT_SPIKES] = "Without a few isolated spikes, which chance explains.",
        [UT_BASIS_FASTEST] =
            "From the fastest tenth of all runs, as the means vary too much. It misses hitches.",
        [UT_BASIS_RELATIVE] = "Relative to the other work in each run, as the means vary too much.",
    };
    return footnotes[basis];
}

struct ut_table ut_choose_rows(const struct ut_comparison *comparison, size_t top)
{
    struct ut_table table = {0};
    for (enum ut_row_kind kind = 0; kind < UT_ROW_KIND_COUNT && comparison->comparable; kind++) {
        size_t shown[UT_OUTCOME_COUNT] = {0};
        for (size_t i = 0; i < comparison->changes[kind].count; i++) {
            const struct ut_change *change = &comparison->changes[kind].items[i];
            size_t limit = top ? top : change->outcome < UT_NEW ? CHANGES_SHOWN : OTHERS_SHOWN;
            /* Work that took no time outside start-up has nothing to show. */
            if (kind == UT_ROW_RANGE ? !ut_failure_is_shown(comparison, change)
                                     : change->share == 0)
                continue;
            if (kind != UT_ROW_FIGURE && shown[change->outcome]++ >= limit) {
                table.hidden[change->outcome] += kind == UT_ROW_HOTSPOT;
                continue;
            }
            *UT_PUSH(table.rows) = change;
            table.bases |=
                change->estimate.basis == UT_BASIS_MEAN ? 0 : 1u << change->estimate.basis;
        }
    }
    return table;
}
