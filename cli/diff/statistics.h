/* The textbook statistics that the estimates are built from. */
#pragma once

#include <stddef.h>

#define UT_MAX_DEGREES 64

/* Set `chance`, the probability that one interval misses the truth; zero the rest. */
struct ut_risk {
    double chance;
    double critical_values[UT_MAX_DEGREES + 1]; /* by degrees of freedom, found on first use */
};

/* The value that Student's t exceeds, in either direction, with the chance of `risk`. `degrees` is
 * rounded down into 1 to UT_MAX_DEGREES, which only widens an interval. */
double ut_critical_value(struct ut_risk *risk, double degrees);

double ut_sum(const double *values, size_t count);

/* The sum of the squared distances from the mean. */
double ut_sum_of_squares(const double *values, size_t count);

/* These sort the values, and interpolate between two of them. `count` is at least 1. */
double ut_quantile(double *values, size_t count, double part);
double ut_median(double *values, size_t count);

/* Estimates the standard deviation from the median distance to the median, so that outliers have no
 * say. Overwrites the values. */
double ut_robust_deviation(double *values, size_t count);

/* Gives each value's median with its three neighbours on either side. This removes spikes, and
 * keeps steps and ramps. */
void ut_running_median(const double *values, double *medians, size_t count);
