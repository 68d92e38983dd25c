/* How much a mean changed between two runs, and how sure that is. docs/report.md has the method. */
#pragma once

#include <stdbool.h>

#include "analysis/series.h"

#define UT_MAX_STRETCHES 40

struct ut_sample {
    const struct ut_series *series; /* may be NULL */
    uint64_t steps;                 /* frames, or calls */
    uint64_t count, total_ns;       /* of the ranges in it */
};

/* Per step, in nanoseconds. */
struct ut_estimate {
    double before, change;
    double margin; /* half the interval's width; infinite where there are too few values */
    bool trimmed;  /* outliers were left out */
};

/* Set `risk`, the chance that one interval misses the truth; zero the rest. */
struct ut_estimator {
    double risk;
    double critical_values[UT_MAX_STRETCHES]; /* by degrees of freedom, found on first use */
};

struct ut_estimate ut_estimate_change(struct ut_estimator *estimator,
                                      const struct ut_sample *before,
                                      const struct ut_sample *after);

static inline double ut_sample_mean(const struct ut_sample *sample)
{
    return sample->steps ? (double)sample->total_ns / (double)sample->steps : 0;
}
