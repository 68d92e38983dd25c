#include "gpu/clock_rate.h"

#include <float.h>

#include "base/macros.h"

#define CONTRADICTIONS_NEEDED 3

static double rate_between(const struct ut_clock_sample *from, const struct ut_clock_sample *to)
{
    double gpu_ns = (double)ut_ns_between(from->gpu_ns, to->gpu_ns);
    return gpu_ns > 0 ? (double)ut_ns_between(from->boot_ns, to->boot_ns) / gpu_ns : 0;
}

double ut_rate_of_samples(const struct ut_clock_sample *samples, size_t count)
{
    double overall = rate_between(&samples[0], &samples[count - 1]);
    for (size_t i = 1; i < count; i++) {
        if (!ut_rates_agree(rate_between(&samples[i - 1], &samples[i]), overall,
                            2 * UT_RATE_TOLERANCE))
            return 0;
    }
    return UT_MAX(overall, 0);
}

bool ut_samples_allow_rate(const struct ut_clock_sample *from, const struct ut_clock_sample *to,
                           double rate, double tolerance, double slack_ns)
{
    const double boot_ns = (double)ut_ns_between(from->boot_ns, to->boot_ns);
    const double miss_ns = (double)ut_ns_between(from->gpu_ns, to->gpu_ns) * rate - boot_ns;
    return UT_MAX(miss_ns, -miss_ns) <=
           tolerance * boot_ns + (double)(from->error_ns + to->error_ns) + slack_ns;
}

struct interval {
    double low, high;
};

static struct interval intersect(struct interval a, struct interval b)
{
    return (struct interval){UT_MAX(a.low, b.low), UT_MIN(a.high, b.high)};
}

/* Upper bound: both batches ran between the submit of `early` and the retire of `late`. Lower
 * bound: the GPU's gap between them covers at least the time from the retire of `early` to the
 * submit of `late`. */
static struct interval rates_that_fit(const struct ut_batch_times *early,
                                      const struct ut_batch_times *late)
{
    double gpu_whole = (double)ut_ns_between(early->first_gpu_ns, late->last_gpu_ns);
    double cpu_whole = (double)ut_ns_between(early->submit_ns, late->retire_ns) + UT_TICK_SLACK_NS;
    double gpu_gap = (double)ut_ns_between(early->last_gpu_ns, late->first_gpu_ns);
    double cpu_gap = (double)ut_ns_between(early->retire_ns, late->submit_ns) - UT_TICK_SLACK_NS;
    return (struct interval){gpu_gap > 0 && cpu_gap > 0 ? cpu_gap / gpu_gap : 0,
                             gpu_whole > 0 ? cpu_whole / gpu_whole : DBL_MAX};
}

bool ut_rate_bounds_add(struct ut_rate_bounds *bounds, const struct ut_batch_times *batch,
                        double assumed)
{
    /* Nothing can be learnt across a reset of the clock. */
    if (!bounds->started || ut_ns_between(bounds->recent.first_gpu_ns, batch->last_gpu_ns) < 0)
        *bounds = (struct ut_rate_bounds){.started = true, .recent = *batch};

    const struct interval recent =
        intersect(rates_that_fit(&bounds->recent, batch), rates_that_fit(batch, batch));
    if (bounds->contradictions) {
        struct interval all = intersect((struct interval){bounds->low, bounds->high},
                                        intersect(recent, rates_that_fit(&bounds->origin, batch)));
        bounds->low = all.low;
        bounds->high = all.high;
        if (all.low > all.high * (1 + UT_RATE_TOLERANCE))
            bounds->contradictions = 0;
    }

    if (recent.high < assumed * (1 - UT_RATE_TOLERANCE) ||
        recent.low > assumed * (1 + UT_RATE_TOLERANCE)) {
        if (!bounds->contradictions) {
            bounds->origin = bounds->recent;
            bounds->low = recent.low;
            bounds->high = recent.high;
        }
        bounds->contradictions = UT_MIN(bounds->contradictions + 1, CONTRADICTIONS_NEEDED);
        bounds->recent = *batch;
    }
    return bounds->contradictions == CONTRADICTIONS_NEEDED;
}
