/* Fits a step and a line to the ratio of the two runs, and takes the one that explains more. */
#include "diff/shape.h"

#include "base/macros.h"
#include "diff/statistics.h"

#define LEAST_STRETCHES 12

/* A fit must explain this part of the ratio's variance, and stand this many standard deviations
 * out of the jitter. */
#define LEAST_EXPLAINED 0.5
#define LEAST_DEVIATIONS 6

/* A change that is "throughout" shows in each of this many parts of the run. */
#define PARTS 6

struct fit {
    double explained; /* the sum of squares that it accounts for */
    double contrast;  /* between its highest and lowest values */
    size_t first, end;
};

/* The stretch whose values stand highest above the others. */
static struct fit fit_stretch(const double *values, size_t count)
{
    struct fit best = {0};
    double whole = ut_sum(values, count);
    for (size_t first = 0; first < count; first++) {
        double sum = 0;
        for (size_t end = first + 1; end <= count && end - first < count; end++) {
            sum += values[end - 1];
            double inside = (double)(end - first), outside = (double)count - inside;
            double contrast = sum / inside - (whole - sum) / outside;
            double explained = contrast * contrast * inside * outside / (double)count;
            if (contrast > 0 && explained > best.explained)
                best = (struct fit){explained, contrast, first, end};
        }
    }
    return best;
}

static struct fit fit_line(const double *values, size_t count)
{
    double products = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double offset = (double)i - (double)(count - 1) / 2;
        products += offset * values[i];
        squares += offset * offset;
    }
    return (struct fit){.explained = products * products / squares,
                        .contrast = fabs(products / squares) * (double)count};
}

static double percent_in(const double *levels, double sign, size_t first, size_t end)
{
    return 100 * expm1(sign * ut_sum(levels + first, end - first) / (double)(end - first));
}

static enum ut_shape_kind classify_parts(const double *levels, size_t count, double change,
                                         double jitter)
{
    enum ut_shape_kind kind = UT_SHAPE_THROUGHOUT;
    for (size_t part = 0; part < PARTS; part++) {
        size_t first = part * count / PARTS, length = (part + 1) * count / PARTS - first;
        double level = ut_sum(levels + first, length) / (double)length;
        if (level >= change / 4)
            continue;
        if (change - level > LEAST_DEVIATIONS * jitter / sqrt((double)length))
            return UT_SHAPE_SCATTERED;
        kind = UT_SHAPE_UNKNOWN;
    }
    return kind;
}

struct ut_shape ut_find_shape(const struct ut_curves *curves, double change)
{
    size_t count = curves->count;
    if (count < LEAST_STRETCHES)
        return (struct ut_shape){.kind = UT_SHAPE_UNKNOWN};

    /* A speed-up is negated, so that the change is always positive. */
    double sign = copysign(1, change);
    double ratios[UT_MAX_BLOCKS], levels[UT_MAX_BLOCKS];
    for (size_t i = 0; i < count; i++)
        ratios[i] = sign * ut_curves_log_ratio(curves, i, i + 1);
    ut_running_median(ratios, levels, count);
    double jitter = ut_curves_jitter(ratios, count);

    struct fit stretch = fit_stretch(levels, count), line = fit_line(levels, count);
    const struct fit *best = line.explained > stretch.explained ? &line : &stretch;
    if (best->explained <= LEAST_EXPLAINED * ut_sum_of_squares(levels, count) ||
        best->explained <= pow(LEAST_DEVIATIONS * jitter, 2) ||
        best->contrast < fabs(change) * 0.75)
        return (struct ut_shape){.kind = classify_parts(levels, count, fabs(change), jitter)};
    if (best == &line)
        return (struct ut_shape){.kind = UT_SHAPE_RAMP,
                                 .first_percent = percent_in(levels, sign, 0, count / 10),
                                 .last_percent =
                                     percent_in(levels, sign, count - count / 10, count)};
    return (struct ut_shape){.kind = UT_SHAPE_STRETCH,
                             .from = (double)stretch.first / (double)count,
                             .until = (double)stretch.end / (double)count,
                             .percent = percent_in(levels, sign, stretch.first, stretch.end)};
}
