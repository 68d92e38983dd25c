/* What an estimate of a change is made from, and what it says. See docs/comparing-method.md. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "diff/blocks.h"

enum ut_side {
    UT_BEFORE,
    UT_AFTER,
};

/* The time of one piece of work in one run. */
struct ut_measure {
    const struct ut_blocks *blocks; /* NULL for a figure that has one value in a run */
    struct ut_steps steps;
    uint64_t calls, longest_call_ns;
    double mean_ns; /* per step */
    double scale;   /* 1 to compare the mean, or the number of steps to compare the total */
};

static inline double ut_measure_value(const struct ut_measure *measure)
{
    return measure->mean_ns * measure->scale;
}

/* The measures of the same work in all runs. */
struct ut_measures {
    struct ut_measure *runs[2]; /* by side */
    size_t counts[2];
};

/* Which times an estimate rests on. */
enum ut_basis {
    UT_BASIS_MEAN,
    UT_BASIS_WITHOUT_SPIKES, /* the mean, less isolated spikes that chance explains */
    UT_BASIS_FASTEST,        /* the fastest steps of all runs, which other load disturbed least */
    UT_BASIS_RELATIVE,       /* the mean, relative to the other work in the same run */
    UT_BASIS_COUNT,
};

/* The interval is that of the ratio: after / before * exp(+-margin). */
struct ut_estimate {
    double before_ns, after_ns;
    double margin; /* infinite where there are too few values for an interval */
    enum ut_basis basis;
};

static inline double ut_estimate_log_ratio(const struct ut_estimate *estimate)
{
    return estimate->after_ns == estimate->before_ns
               ? 0
               : log(estimate->after_ns / estimate->before_ns);
}

/* The change with `bound` 0, and the ends of its interval with -1 and 1. Not finite where there is
 * none. */
static inline double ut_estimate_percent(const struct ut_estimate *estimate, int bound)
{
    if (bound && isinf(estimate->margin))
        return NAN;
    return 100 * expm1(ut_estimate_log_ratio(estimate) + (bound ? bound * estimate->margin : 0));
}

/* Whether the interval leaves out "no change". */
static inline bool ut_estimate_is_significant(const struct ut_estimate *estimate)
{
    return fabs(ut_estimate_log_ratio(estimate)) > estimate->margin;
}
