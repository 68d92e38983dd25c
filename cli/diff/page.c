#include "diff/page.h"

#include <sys/stat.h>

#include "diff/json.h"
#include "diff/statistics.h"
#include "report/page.h"

/* Defines page_head and page_tail, between which the data goes. */
#include "comparison_page_parts.h"

#define ROWS_FOR_AN_OUTCOME 40
#define ROWS_OF_A_RUN 1 /* the page shows the comparison's tables, and not the runs' own */

/* Each side has half of what a report's page has. */
#define DETAIL_SIZE (UT_PAGE_DETAIL_SIZE / 2)

/* The run whose bottom line is nearest to the median of its side. */
static size_t typical_run(const struct ut_comparison *comparison, enum ut_side side)
{
    const ut_changes *figures = &comparison->changes[UT_ROW_FIGURE];
    if (!figures->count)
        return 0;
    struct ut_measures measures =
        ut_change_measures(&figures->items[0], comparison->runs, comparison->per_frame);
    const struct ut_measure *runs = measures.runs[side];
    double *values = ut_must(calloc(measures.counts[side], sizeof(double)));
    for (size_t run = 0; run < measures.counts[side]; run++)
        values[run] = ut_measure_value(&runs[run]);
    double median = ut_median(values, measures.counts[side]);
    size_t best = 0;
    for (size_t run = 1; run < measures.counts[side]; run++) {
        if (fabs(ut_measure_value(&runs[run]) - median) <
            fabs(ut_measure_value(&runs[best]) - median))
            best = run;
    }
    free(values);
    ut_measures_fini(&measures);
    return best;
}

static void write_run(struct ut_json *json, const struct ut_runs *runs, enum ut_side side,
                      size_t run, const struct ut_analysis *analysis, struct ut_page_detail *detail)
{
    struct ut_bytes name = {0};
    ut_append_run_name(runs, side, run, &name);
    ut_json_text(json, "name", ut_bytes_text(&name));
    ut_bytes_fini(&name);
    ut_json_page_members(json, analysis, detail, ROWS_OF_A_RUN, DETAIL_SIZE);
}

/* A pipe cannot be read again, and then the side has no members. */
static void write_typical_run(struct ut_json *json, const struct ut_comparison *comparison,
                              enum ut_side side)
{
    size_t run = typical_run(comparison, side);
    const char *path = comparison->runs->sides[side].items[run]->path;
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    struct ut_page_detail *detail = ut_page_detail_create();
    struct ut_analysis_options options = comparison->runs->options;
    options.quiet = true;
    options.observer = &detail->observer;
    struct ut_analysis *analysis = ut_analyse(path, &options);
    if (analysis)
        write_run(json, comparison->runs, side, run, analysis, detail);
    ut_analysis_destroy(analysis);
    ut_page_detail_destroy(detail);
}

bool ut_write_comparison_page(const struct ut_comparison *comparison,
                              struct ut_page_detail *const details[2], size_t top, const char *path)
{
    const struct ut_runs *runs = comparison->runs;
    struct ut_json json;
    if (!ut_page_begin(&json, path, (struct ut_text){(const char *)page_head, sizeof(page_head)}))
        return false;
    ut_json_comparison_members(&json, comparison, top ? top : ROWS_FOR_AN_OUTCOME, true);
    ut_json_integer(&json, "hotspot_count", comparison->changes[UT_ROW_HOTSPOT].count);
    ut_json_integer(&json, "range_count", comparison->changes[UT_ROW_RANGE].count);
    ut_json_open(&json, "shown_runs", '[');
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        ut_json_open(&json, NULL, '{');
        if (details[side])
            write_run(&json, runs, side, 0, runs->sides[side].items[0]->analysis, details[side]);
        else
            write_typical_run(&json, comparison, side);
        ut_json_close(&json, '}');
    }
    ut_json_close(&json, ']');
    return ut_page_end(&json, path, (struct ut_text){(const char *)page_tail, sizeof(page_tail)});
}
