#include "analysis/series.h"

#include <stdlib.h>

#include "base/macros.h"

void ut_series_coarsen(struct ut_series *series)
{
    for (size_t i = 0; i < UT_SERIES_BLOCKS; i++)
        series->sums[i] =
            2 * i < UT_SERIES_BLOCKS ? series->sums[2 * i] + series->sums[2 * i + 1] : 0;
    series->shift++;
}

static int compare_means(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

size_t ut_series_means(const struct ut_series *series, uint64_t steps, double *means, size_t limit)
{
    if (!steps)
        return 0;
    struct ut_series whole = *series;
    while ((steps - 1) >> whole.shift >= UT_SERIES_BLOCKS)
        ut_series_coarsen(&whole);

    size_t blocks = (size_t)((steps - 1) >> whole.shift) + 1, count = UT_MIN(blocks, limit);
    for (size_t i = 0; i < count; i++) {
        uint64_t first = i * blocks / count, end = (i + 1) * blocks / count;
        double sum = 0;
        for (uint64_t block = first; block < end; block++)
            sum += (double)whole.sums[block];
        means[i] = sum / (double)(UT_MIN(end << whole.shift, steps) - (first << whole.shift));
    }
    return count;
}

void ut_sort_means(double *means, size_t count)
{
    qsort(means, count, sizeof(*means), compare_means);
}
