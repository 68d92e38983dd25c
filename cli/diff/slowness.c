#include "diff/slowness.h"

#include "diff/statistics.h"

/* The machine's speed in a run is read from at least this many major hotspots. */
#define LEAST_FOR_SLOWNESS 3

/* Writes one row of `table` for each major hotspot of a domain that all runs have: how slow it was
 * in each run, against its own average before. Returns how many rows there are. */
static size_t tabulate_slowness(const ut_changes *hotspots, const struct ut_runs *runs,
                                bool per_frame, bool gpu, double *table, size_t most_rows,
                                size_t run_count)
{
    size_t rows = 0;
    for (size_t i = 0; i < hotspots->count && rows < most_rows; i++) {
        const struct ut_change *change = &hotspots->items[i];
        if (change->gpu != gpu || change->share < UT_MAJOR_SHARE || !ut_change_is_gated(change))
            continue;
        struct ut_measures measures = ut_change_measures(change, runs, per_frame);
        double *row = table + rows * run_count, *cell = row;
        for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
            for (size_t run = 0; run < measures.counts[side]; run++)
                *cell++ = log(ut_measure_value(&measures.runs[side][run]));
        }
        double usual = ut_sum(row, measures.counts[UT_BEFORE]) / (double)measures.counts[UT_BEFORE];
        for (size_t run = 0; run < run_count; run++)
            row[run] -= usual;
        rows += isfinite(ut_sum(row, run_count)) != 0;
        ut_measures_fini(&measures);
    }
    return rows;
}

double *ut_find_slowness(const ut_changes *hotspots, const struct ut_runs *runs, bool per_frame,
                         bool gpu)
{
    double column[64];
    size_t run_count = runs->sides[UT_BEFORE].count + runs->sides[UT_AFTER].count;
    double *table = ut_must(calloc(UT_COUNT(column) * run_count, sizeof(double)));
    size_t rows =
        tabulate_slowness(hotspots, runs, per_frame, gpu, table, UT_COUNT(column), run_count);
    if (rows < LEAST_FOR_SLOWNESS) {
        free(table);
        return NULL;
    }
    for (size_t run = 0; run < run_count; run++) {
        for (size_t row = 0; row < rows; row++)
            column[row] = table[row * run_count + run];
        table[run] = ut_median(column, rows);
    }
    return table;
}
