#include "analysis/trend.h"

#include <stdbool.h>

#include "base/clock.h"
#include "base/macros.h"

/* With fewer blocks, or fewer rises in the second half, growth can't be told from loading. */
#define LEAST_BLOCKS 16
#define LEAST_RISES 3

/* Each of the last two quarters must gain at least this part of what the other does. */
#define EVENNESS 0.45

static void coarsen(struct ut_trend *trend)
{
    for (size_t i = 0; i < trend->count; i += 2) {
        const size_t other = UT_MIN(i + 1, trend->count - 1);
        trend->least[i / 2] = UT_MIN(trend->least[i], trend->least[other]);
        trend->most[i / 2] = UT_MAX(trend->most[i], trend->most[other]);
    }
    trend->count = (trend->count + 1) / 2;
    trend->shift++;
}

static uint64_t block_at(const struct ut_trend *trend, uint64_t time_ns)
{
    return (time_ns - UT_MIN(trend->start_ns, time_ns)) >> trend->shift;
}

static void hold_until(struct ut_trend *trend, uint64_t time_ns)
{
    while (block_at(trend, time_ns) >= UT_TREND_BLOCKS)
        coarsen(trend);
    for (; trend->count <= block_at(trend, time_ns); trend->count++)
        trend->least[trend->count] = trend->most[trend->count] = trend->last;
}

void ut_trend_add(struct ut_trend *trend, uint64_t time_ns, double value)
{
    if (!trend->count) {
        trend->start_ns = time_ns;
        trend->last = value;
    }
    hold_until(trend, time_ns);
    const size_t block = trend->count - 1;
    trend->least[block] = UT_MIN(trend->least[block], value);
    trend->most[block] = UT_MAX(trend->most[block], value);
    trend->last = value;
}

/* Whether the second half rises in several steps, and the next one is not overdue at its end. */
static bool keeps_rising(const double *floors, size_t count)
{
    size_t rises = 0, last_rise = 0, longest_gap = 0;
    for (size_t i = count / 2; i < count; i++) {
        if (floors[i] <= floors[i - 1])
            continue;
        longest_gap = rises++ ? UT_MAX(longest_gap, i - last_rise) : 0;
        last_rise = i;
    }
    return rises >= LEAST_RISES && count - 1 - last_rise <= UT_MAX(longest_gap * 3 / 2, count / 16);
}

/* This looks at the floor: the level below which the value never falls again. What is allocated and
 * freed again does not raise that. */
double ut_trend_growth(const struct ut_trend *trend, uint64_t end_ns)
{
    if (!trend->count)
        return 0;
    struct ut_trend whole = *trend;
    hold_until(&whole, end_ns);
    const size_t count = (size_t)block_at(&whole, end_ns), quarter = count / 4;
    if (count < LEAST_BLOCKS)
        return 0;
    double floors[UT_TREND_BLOCKS];
    const size_t last = count - 1;
    floors[last] = whole.least[last];
    for (size_t i = last; i-- > 0;)
        floors[i] = UT_MIN(whole.least[i], floors[i + 1]);

    const double earlier = floors[last - quarter] - floors[last - 2 * quarter];
    const double later = floors[last] - floors[last - quarter];
    /* A value that climbs and drops in long cycles has been about as high before. */
    for (size_t i = quarter; i <= last - quarter; i++) {
        if (whole.least[i] >= floors[last] - later / 2)
            return 0;
    }
    if (later < EVENNESS * earlier || earlier < EVENNESS * later || !keeps_rising(floors, count))
        return 0;
    return (earlier + later) * UT_NS_PER_S / (double)((uint64_t)(2 * quarter) << whole.shift);
}
