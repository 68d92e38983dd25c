#include "diff/estimate.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"

#define TRIMMED_PART 5 /* one in this many, at each end */
#define MAX_CORRELATION 0.8
#define LEAST_FOR_CORRELATION 8

/* Trimming is used where it narrows the interval by this factor: there, outliers dominate. */
#define TRIMMING_GAIN 1.25

/* The chance that |T| < sqrt(degrees) * tan(angle): a finite series for whole degrees. */
static double student_coverage(unsigned degrees, double angle)
{
    double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;
    for (unsigned power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* The t that Student's distribution exceeds, either way, with the chance `risk`. */
static double student_critical_value(unsigned degrees, double risk)
{
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;
        if (student_coverage(degrees, middle) < 1 - risk)
            low = middle;
        else
            high = middle;
    }
    return sqrt(degrees) * tan(low);
}

static double critical_value(struct ut_estimator *estimator, double degrees)
{
    unsigned whole = degrees < 1 ? 1 : (unsigned)degrees;
    if (estimator->critical_values[whole] == 0)
        estimator->critical_values[whole] = student_critical_value(whole, estimator->risk);
    return estimator->critical_values[whole];
}

static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

/* The mean without the `cut` lowest and highest values, which `clamped` has pulled in instead. */
static double trimmed_mean(const double *values, size_t count, size_t cut, double *clamped)
{
    double sorted[UT_MAX_STRETCHES];
    memcpy(sorted, values, count * sizeof(*values));
    ut_sort_means(sorted, count);
    for (size_t i = 0; i < count; i++)
        clamped[i] = fmax(sorted[cut], fmin(values[i], sorted[count - 1 - cut]));
    return mean_of(sorted + cut, count - 2 * cut);
}

/* Tukey and McLaughlin's interval, which with no cut is Student's. Neighbours that move together
 * hold less news than their number says, and widen it. */
static double margin_of(struct ut_estimator *estimator, const double *clamped, size_t count,
                        size_t cut)
{
    double mean = mean_of(clamped, count), squares = 0, neighbours = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (clamped[i] - mean) * (clamped[i] - mean);
        neighbours += i ? (clamped[i] - mean) * (clamped[i - 1] - mean) : 0;
    }
    double correlation = 0;
    if (count >= LEAST_FOR_CORRELATION && squares > 0) {
        /* A short series understates it by about (1 + 3r) / n. */
        correlation = (neighbours / squares * (double)count + 1) / (double)(count - 3);
        correlation = fmax(0, fmin(correlation, MAX_CORRELATION));
    }
    double inflation = (1 + correlation) / (1 - correlation), kept = (double)(count - 2 * cut);
    return critical_value(estimator, (kept - 1) / inflation) *
           sqrt(squares * inflation / (kept * (kept - 1)));
}

static struct ut_estimate estimate_with_cut(struct ut_estimator *estimator, const double *before,
                                            const double *changes, size_t count, size_t cut)
{
    double clamped[UT_MAX_STRETCHES];
    struct ut_estimate estimate = {.trimmed = cut};
    estimate.before = trimmed_mean(before, count, cut, clamped);
    estimate.change = trimmed_mean(changes, count, cut, clamped);
    estimate.margin = margin_of(estimator, clamped, count, cut);
    return estimate;
}

/* A range that skips frames gets stretches long enough to hold it twice. */
static size_t most_stretches(const struct ut_sample *sample)
{
    uint64_t most = sample->count + 1 < sample->steps ? sample->count / 2 : sample->steps;
    return sample->series ? (size_t)UT_MIN(most, UT_MAX_STRETCHES) : 0;
}

struct ut_estimate ut_estimate_change(struct ut_estimator *estimator,
                                      const struct ut_sample *before, const struct ut_sample *after)
{
    size_t count = UT_MIN(most_stretches(before), most_stretches(after));
    if (count < 2)
        return (struct ut_estimate){ut_sample_mean(before),
                                    ut_sample_mean(after) - ut_sample_mean(before), INFINITY,
                                    false};

    /* Comparing stretch with stretch cancels what the scene does to both runs. */
    double earlier[UT_MAX_STRETCHES], changes[UT_MAX_STRETCHES];
    ut_series_means(before->series, before->steps, earlier, count);
    ut_series_means(after->series, after->steps, changes, count);
    for (size_t i = 0; i < count; i++)
        changes[i] -= earlier[i];

    struct ut_estimate plain = estimate_with_cut(estimator, earlier, changes, count, 0);
    struct ut_estimate trimmed =
        estimate_with_cut(estimator, earlier, changes, count, count / TRIMMED_PART);
    if (trimmed.margin * TRIMMING_GAIN >= plain.margin || trimmed.before <= 0)
        return plain;

    /* The outliers may be the change: new hitches, say. */
    double certain = fabs(plain.change) - plain.margin;
    return certain > fmax(0, fabs(trimmed.change) - trimmed.margin) ? plain : trimmed;
}
