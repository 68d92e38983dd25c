#include "diff/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define MEDIAN_WINDOW 7

/* The standard deviation of a normal distribution, in units of its median absolute deviation. */
#define DEVIATIONS_PER_MAD 1.4826

/* The chance that |T| < sqrt(degrees) * tan(angle), which is a finite series for whole degrees. */
static double student_coverage(unsigned degrees, double angle)
{
    double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;
    for (unsigned power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double student_critical_value(unsigned degrees, double chance)
{
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;
        if (student_coverage(degrees, middle) < 1 - chance)
            low = middle;
        else
            high = middle;
    }
    return sqrt(degrees) * tan(low);
}

double ut_critical_value(struct ut_risk *risk, double degrees)
{
    unsigned whole = (unsigned)fmin(fmax(degrees, 1), UT_MAX_DEGREES);
    if (risk->critical_values[whole] == 0)
        risk->critical_values[whole] = student_critical_value(whole, risk->chance);
    return risk->critical_values[whole];
}

double ut_sum(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

double ut_sum_of_squares(const double *values, size_t count)
{
    double mean = ut_sum(values, count) / (double)count, squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return squares;
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double ut_quantile(double *values, size_t count, double part)
{
    qsort(values, count, sizeof(*values), compare_values);
    double rank = part * (double)(count - 1), above = rank - floor(rank);
    return values[(size_t)floor(rank)] * (1 - above) + values[(size_t)ceil(rank)] * above;
}

double ut_median(double *values, size_t count)
{
    return ut_quantile(values, count, 0.5);
}

double ut_robust_deviation(double *values, size_t count)
{
    double median = ut_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    return DEVIATIONS_PER_MAD * ut_median(values, count);
}

void ut_running_median(const double *values, double *medians, size_t count)
{
    size_t width = UT_MIN(count, MEDIAN_WINDOW);
    for (size_t i = 0; i < count; i++) {
        double window[MEDIAN_WINDOW];
        size_t first = UT_MIN(i - UT_MIN(i, MEDIAN_WINDOW / 2), count - width);
        memcpy(window, values + first, width * sizeof(*values));
        medians[i] = ut_median(window, width);
    }
}
