/* The course of one piece of work over the run, before and after, cut into the same stretches. */
#pragma once

#include "diff/estimate.h"

#define UT_MEDIAN 0.5

struct ut_curves {
    double means_ns[2][UT_MAX_BLOCKS]; /* by side; per step */
    size_t count;
};

/* Makes at most `limit` stretches, and fewer where the runs are short or the work skips steps. A
 * stretch covers the same fraction of every run. It takes the time that the part `quantile` of the
 * side's runs stay below, leaving out those that lack the work. */
void ut_curves_init(struct ut_curves *curves, const struct ut_measures *measures, size_t limit,
                    double quantile);

/* The logarithm of after / before in the stretches from `first` up to `end`. It is large, but
 * finite, where one side has no time there. */
double ut_curves_log_ratio(const struct ut_curves *curves, size_t first, size_t end);

/* Gives it for each stretch. */
void ut_curves_log_ratios(const struct ut_curves *curves, double *ratios);

/* The standard deviation of that logarithm from one stretch to the next, which neither spikes nor a
 * step or a ramp affect. `ratios` holds it for each stretch, of which there are at least two. */
double ut_curves_jitter(const double *ratios, size_t count);
