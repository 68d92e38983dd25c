#include "diff/periods.h"

#include "base/macros.h"
#include "diff/statistics.h"

#define LEAST_PERIODS 4

/* In a pattern, values a period apart differ by less than this part of what neighbours do. */
#define MAX_DIFFERENCE_PART 0.4

/* A longer period must fit this much better, since each multiple of a period fits as well. */
#define LEAST_GAIN 1.5

static double mean_difference(const double *values, size_t count, size_t distance)
{
    double sum = 0;
    for (size_t i = distance; i < count; i++)
        sum += fabs(values[i] - values[i - distance]);
    return sum / (double)(count - distance);
}

/* 0 where the values have no pattern. */
static size_t find_period(const double *values, size_t count)
{
    size_t period = 0;
    double to_beat = MAX_DIFFERENCE_PART * mean_difference(values, count, 1);
    for (size_t distance = 2; distance <= count / LEAST_PERIODS; distance++) {
        double difference = mean_difference(values, count, distance);
        if (difference < to_beat) {
            period = distance;
            to_beat = difference / LEAST_GAIN;
        }
    }
    return period;
}

bool ut_curves_init_by_period(struct ut_curves *curves, const struct ut_measures *measures)
{
    double means_ns[2][UT_MAX_BLOCKS];
    size_t periods[2], repeats[2];
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        const struct ut_measure *measure = measures->runs[side];
        size_t count = UT_MIN(ut_blocks_count(measure->blocks, measure->steps), UT_MAX_BLOCKS);
        ut_blocks_resample(measure->blocks, measure->steps, means_ns[side], count);
        periods[side] = find_period(means_ns[side], count);
        if (!periods[side])
            return false;
        repeats[side] = count / periods[side];
    }
    curves->count = UT_MIN(repeats[UT_BEFORE], repeats[UT_AFTER]);
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t i = 0; i < curves->count; i++) {
            size_t first = i * repeats[side] / curves->count * periods[side];
            size_t length = (i + 1) * repeats[side] / curves->count * periods[side] - first;
            curves->means_ns[side][i] = ut_sum(means_ns[side] + first, length) / (double)length;
        }
    }
    return true;
}
