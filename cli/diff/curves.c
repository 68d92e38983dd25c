#include "diff/curves.h"

#include "analysis/memory.h"
#include "diff/statistics.h"

static size_t most_stretches(const struct ut_measure *measure)
{
    if (!measure->blocks)
        return 0;
    size_t blocks = ut_blocks_count(measure->blocks, measure->steps);
    /* Work that skips frames gets stretches that are long enough to hold it twice. */
    bool skips = measure->calls < measure->steps.end - measure->steps.first;
    return skips ? (size_t)UT_MIN(blocks, measure->calls / 2) : blocks;
}

static void fill_side(double *means_ns, size_t count, const struct ut_measure *runs,
                      size_t run_count, double quantile)
{
    double *table = ut_must(calloc(run_count * (count + 1), sizeof(double)));
    double *column = table + run_count * count;
    size_t rows = 0;
    for (size_t run = 0; run < run_count; run++) {
        if (runs[run].calls)
            ut_blocks_resample(runs[run].blocks, runs[run].steps, table + rows++ * count, count);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0; row < rows; row++)
            column[row] = table[row * count + i];
        means_ns[i] = rows ? ut_quantile(column, rows, quantile) : 0;
    }
    free(table);
}

void ut_curves_init(struct ut_curves *curves, const struct ut_measures *measures, size_t limit,
                    double quantile)
{
    curves->count = limit;
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t run = 0; run < measures->counts[side]; run++) {
            const struct ut_measure *measure = &measures->runs[side][run];
            if (measure->calls)
                curves->count = UT_MIN(curves->count, most_stretches(measure));
        }
    }
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER && curves->count; side++)
        fill_side(curves->means_ns[side], curves->count, measures->runs[side],
                  measures->counts[side], quantile);
}

double ut_curves_log_ratio(const struct ut_curves *curves, size_t first, size_t end)
{
    double before = ut_sum(curves->means_ns[UT_BEFORE] + first, end - first);
    double after = ut_sum(curves->means_ns[UT_AFTER] + first, end - first);
    double least = fmax(before, after) / 1e4;
    return least > 0 ? log(fmax(after, least) / fmax(before, least)) : 0;
}

void ut_curves_log_ratios(const struct ut_curves *curves, double *ratios)
{
    for (size_t i = 0; i < curves->count; i++)
        ratios[i] = ut_curves_log_ratio(curves, i, i + 1);
}

double ut_curves_jitter(const double *ratios, size_t count)
{
    double differences[UT_MAX_BLOCKS];
    for (size_t i = 1; i < count; i++)
        differences[i - 1] = ratios[i] - ratios[i - 1];
    return ut_robust_deviation(differences, count - 1) / M_SQRT2;
}
