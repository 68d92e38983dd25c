/* How a sum varies over a run, in fixed memory: steps (frames or calls) are summed in blocks, which
 * double in length as the run grows. Steps may come in any order. Zeroed means empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UT_SERIES_BLOCKS 128

struct ut_series {
    unsigned shift; /* a block has 1 << shift steps */
    uint64_t sums[UT_SERIES_BLOCKS];
};

/* Doubles the length of the blocks. */
void ut_series_coarsen(struct ut_series *series);

static inline void ut_series_add(struct ut_series *series, uint64_t step, uint64_t value)
{
    while (step >> series->shift >= UT_SERIES_BLOCKS)
        ut_series_coarsen(series);
    series->sums[step >> series->shift] += value;
}

/* Cuts a run of `steps` into at most `limit` stretches of nearly equal length, and gives the mean
 * per step of each. Returns how many there are. */
size_t ut_series_means(const struct ut_series *series, uint64_t steps, double *means, size_t limit);

void ut_sort_means(double *means, size_t count);
