#include "diff/spikes.h"

#include "diff/statistics.h"

/* A spike stands out from its neighbours by this many standard deviations. */
#define SPIKE_DEVIATIONS 4

/* Spikes recur where this many of them, and this part of all places, keep one period. */
#define LEAST_RECURRENCES 5
#define LEAST_RECURRING_PART 0.8

/* The most that a few slow steps can add to the mean of a stretch. More is a lasting change. */
static double largest_spike(const struct ut_measure *measure, size_t stretches)
{
    double steps = (double)(measure->steps.end - measure->steps.first) / (double)stretches;
    return 3 * fmax((double)measure->longest_call_ns, 10 * measure->mean_ns) / steps;
}

void ut_spikes_clip(struct ut_spikes *spikes, struct ut_curves *curves,
                    const struct ut_measures *measures)
{
    double ratios[UT_MAX_BLOCKS], levels[UT_MAX_BLOCKS];
    ut_curves_log_ratios(curves, ratios);
    ut_running_median(ratios, levels, curves->count);
    double edge = SPIKE_DEVIATIONS * ut_curves_jitter(ratios, curves->count);
    double whole_ns = ut_sum(curves->means_ns[UT_BEFORE], curves->count);

    *spikes = (struct ut_spikes){.stretches = curves->count};
    for (size_t i = 0; i < curves->count; i++) {
        enum ut_side side = ratios[i] > levels[i] ? UT_AFTER : UT_BEFORE;
        double sign = side == UT_AFTER ? 1 : -1, other_ns = curves->means_ns[!side][i];
        double excess_ns = curves->means_ns[side][i] - other_ns * exp(sign * levels[i] + edge);
        /* A stretch that is a large part of both runs is heavy work, and no accident. */
        bool heavy = other_ns > whole_ns * fmax(0.05, 5.0 / (double)curves->count);
        if (fabs(ratios[i] - levels[i]) <= edge + 1e-6 || heavy ||
            excess_ns > largest_spike(measures->runs[side], curves->count))
            continue;
        curves->means_ns[side][i] -= excess_ns;
        spikes->excess_ns[i] = sign * excess_ns;
        if (i && sign * spikes->excess_ns[i - 1] > 0) {
            spikes->excess_ns[i] += spikes->excess_ns[i - 1];
            spikes->excess_ns[i - 1] = 0;
        }
    }
}

static double sign_of(double value)
{
    return (value > 0) - (value < 0);
}

static double lean(const struct ut_spikes *spikes, bool in_number)
{
    double sum = 0, squares = 0;
    for (size_t i = 0; i < spikes->stretches; i++) {
        double value = in_number ? sign_of(spikes->excess_ns[i]) : spikes->excess_ns[i];
        sum += value;
        squares += value * value;
    }
    return squares > 0 ? sum / sqrt(squares) : 0;
}

double ut_spikes_lean_in_size(const struct ut_spikes *spikes)
{
    return lean(spikes, false);
}

double ut_spikes_lean_in_number(const struct ut_spikes *spikes)
{
    return lean(spikes, true);
}

double ut_spikes_typical_excess_ns(const struct ut_spikes *spikes)
{
    double sizes_ns[UT_MAX_BLOCKS], surplus = 0;
    size_t count = 0;
    for (size_t i = 0; i < spikes->stretches; i++)
        surplus += sign_of(spikes->excess_ns[i]);
    for (size_t i = 0; i < spikes->stretches; i++) {
        if (surplus * spikes->excess_ns[i] > 0)
            sizes_ns[count++] = fabs(spikes->excess_ns[i]);
    }
    return count ? surplus * ut_median(sizes_ns, count) : 0;
}

bool ut_spikes_recur(const struct ut_spikes *spikes, enum ut_side side)
{
    double sign = side == UT_AFTER ? 1 : -1;
    for (size_t period = 2; period * (LEAST_RECURRENCES - 1) < spikes->stretches; period++) {
        for (size_t phase = 0; phase < period; phase++) {
            size_t places = 0, found = 0;
            for (size_t i = phase; i < spikes->stretches; i += period, places++)
                found += sign * spikes->excess_ns[i] > 0;
            if (found >= LEAST_RECURRENCES &&
                (double)found >= LEAST_RECURRING_PART * (double)places)
                return true;
        }
    }
    return false;
}
