/* The two runs are compared stretch by stretch, so that what a scene does to both of them cancels.
 * Noise is how the ratio varies between neighbouring stretches. How it varies over the whole run is
 * the shape of the change, and must not widen the interval. */
#include "diff/within_runs.h"

#include "base/macros.h"
#include "diff/curves.h"

#define LEAST_STRETCHES 2
#define LEAST_FOR_ROBUST 12

/* A spike stands out from its neighbours by this many standard deviations. */
#define SPIKE_DEVIATIONS 4

/* Drift is measured between neighbouring windows, of which the run has this many. */
#define DRIFT_WINDOWS 12
#define DRIFT_DEGREES 12

/* A change that comes and goes looks like drift. So that it cannot hide itself, drift may raise the
 * standard error only to this multiple of what jitter gives, or to this error if that is more. */
#define MAX_DRIFT_FACTOR 2.5
#define MAX_DRIFT_ERROR 0.0125

/* Each is positive where the later run has the spike. */
struct spikes {
    double sum, squares;
    double signs, count;
};

static void drop_empty_stretches(struct ut_curves *curves)
{
    double *before = curves->means_ns[UT_BEFORE], *after = curves->means_ns[UT_AFTER];
    size_t kept = 0;
    for (size_t i = 0; i < curves->count; i++) {
        before[kept] = before[i];
        after[kept] = after[i];
        kept += before[i] > 0 || after[i] > 0;
    }
    curves->count = kept;
}

static void find_ratios(const struct ut_curves *curves, double *ratios)
{
    for (size_t i = 0; i < curves->count; i++)
        ratios[i] = ut_curves_log_ratio(curves, i, i + 1);
}

/* The most that a few slow steps can add to the mean of a stretch. More is a lasting change. */
static double largest_spike(const struct ut_measure *measure, size_t stretches)
{
    double steps = (double)(measure->steps.end - measure->steps.first) / (double)stretches;
    return 3 * fmax((double)measure->longest_call_ns, 10 * measure->mean_ns) / steps;
}

static void end_burst(struct spikes *spikes, double *burst_ns)
{
    spikes->sum += *burst_ns;
    spikes->squares += *burst_ns * *burst_ns;
    spikes->signs += (*burst_ns > 0) - (*burst_ns < 0);
    spikes->count += *burst_ns != 0;
    *burst_ns = 0;
}

/* Cuts each spike down to the edge of the jitter, and returns what was cut off. */
static struct spikes clip_spikes(struct ut_curves *curves, const struct ut_measures *measures)
{
    double ratios[UT_MAX_BLOCKS], levels[UT_MAX_BLOCKS];
    find_ratios(curves, ratios);
    ut_running_median(ratios, levels, curves->count);
    double edge = SPIKE_DEVIATIONS * ut_curves_jitter(ratios, curves->count);
    double whole_ns = ut_sum(curves->means_ns[UT_BEFORE], curves->count);

    struct spikes spikes = {0};
    double burst_ns = 0; /* Spikes in neighbouring stretches have one cause, and count as one. */
    for (size_t i = 0; i < curves->count; i++) {
        enum ut_side side = ratios[i] > levels[i] ? UT_AFTER : UT_BEFORE;
        double sign = side == UT_AFTER ? 1 : -1, other_ns = curves->means_ns[!side][i];
        double excess_ns = curves->means_ns[side][i] - other_ns * exp(sign * levels[i] + edge);
        /* A stretch that is a large part of both runs is heavy work, and no accident. */
        bool heavy = other_ns > whole_ns * fmax(0.05, 5.0 / (double)curves->count);
        if (fabs(ratios[i] - levels[i]) <= edge + 1e-6 || heavy ||
            excess_ns > largest_spike(measures->runs[side], curves->count)) {
            end_burst(&spikes, &burst_ns);
        } else {
            curves->means_ns[side][i] -= excess_ns;
            burst_ns += sign * excess_ns;
        }
    }
    end_burst(&spikes, &burst_ns);
    return spikes;
}

/* In equal runs a spike is as likely in one as in the other. This gives by how many standard
 * deviations their sizes, or else their numbers, lean to one side. */
static double spikes_imbalance(const struct spikes *spikes)
{
    if (spikes->sum == 0)
        return 0;
    return fmax(fabs(spikes->sum) / sqrt(spikes->squares),
                copysign(1, spikes->sum) * spikes->signs / sqrt(spikes->count));
}

/* How much of a stretch's error remains in the whole. It is more where a few hold most time. */
static double error_share(const struct ut_curves *curves)
{
    double squares = 0;
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        const double *means_ns = curves->means_ns[side];
        double whole_ns = ut_sum(means_ns, curves->count);
        for (size_t i = 0; i < curves->count; i++)
            squares += pow(means_ns[i] / whole_ns, 2) / 2;
    }
    return sqrt(squares);
}

/* The jitter that would make neighbouring windows differ as much as they do: an Allan deviation. */
static double jitter_with_drift(const struct ut_curves *curves)
{
    double differences[UT_MAX_BLOCKS];
    size_t width = curves->count / DRIFT_WINDOWS, count = curves->count - 2 * width + 1;
    for (size_t i = 0; i < count; i++)
        differences[i] = ut_curves_log_ratio(curves, i + width, i + 2 * width) -
                         ut_curves_log_ratio(curves, i, i + width);
    return ut_robust_deviation(differences, count) * sqrt((double)width / 2);
}

static double margin_of_long_run(const struct ut_curves *curves, struct ut_risk *risk)
{
    double ratios[UT_MAX_BLOCKS], share = error_share(curves);
    find_ratios(curves, ratios);
    double jitter_error = share * ut_curves_jitter(ratios, curves->count);
    double drift_error = fmin(share * jitter_with_drift(curves),
                              fmax(MAX_DRIFT_FACTOR * jitter_error, MAX_DRIFT_ERROR));
    double degrees = fmin(DRIFT_DEGREES, (double)curves->count / 2.5);
    return ut_critical_value(risk, degrees) * fmax(jitter_error, drift_error);
}

/* Student's interval. With six values or more, the largest step between them counts as shape. */
static double margin_of_short_run(const struct ut_curves *curves, struct ut_risk *risk)
{
    double ratios[UT_MAX_BLOCKS];
    size_t count = curves->count;
    find_ratios(curves, ratios);
    double degrees = (double)count - 1, share = error_share(curves);
    double margin =
        ut_critical_value(risk, degrees) * sqrt(ut_sum_of_squares(ratios, count) / degrees);
    for (size_t split = 3; split + 3 <= count; split++) {
        double squares =
            ut_sum_of_squares(ratios, split) + ut_sum_of_squares(ratios + split, count - split);
        /* The factor of two pays for choosing the best of the splits. */
        margin =
            fmin(margin, 2 * ut_critical_value(risk, degrees - 1) * sqrt(squares / (degrees - 1)));
    }
    return share * margin;
}

static double value_of(const struct ut_curves *curves, const struct ut_measures *measures,
                       enum ut_side side, size_t stretches)
{
    return ut_sum(curves->means_ns[side], curves->count) / (double)stretches *
           measures->runs[side]->scale;
}

struct ut_estimate ut_estimate_within_runs(const struct ut_measures *measures, struct ut_risk *risk)
{
    struct ut_estimate plain = {ut_measure_value(measures->runs[UT_BEFORE]),
                                ut_measure_value(measures->runs[UT_AFTER]), INFINITY,
                                UT_BASIS_MEAN};
    struct ut_curves curves;
    ut_curves_init(&curves, measures, UT_MAX_BLOCKS);
    size_t stretches = curves.count;
    drop_empty_stretches(&curves);
    if (curves.count < LEAST_STRETCHES || plain.before_ns <= 0 || plain.after_ns <= 0)
        return plain;
    if (curves.count < LEAST_FOR_ROBUST) {
        plain.margin = margin_of_short_run(&curves, risk);
        return plain;
    }

    struct spikes spikes = clip_spikes(&curves, measures);
    struct ut_estimate clipped = {value_of(&curves, measures, UT_BEFORE, stretches),
                                  value_of(&curves, measures, UT_AFTER, stretches), INFINITY,
                                  UT_BASIS_WITHOUT_SPIKES};
    if (clipped.before_ns <= 0 || clipped.after_ns <= 0)
        return plain;
    plain.margin = clipped.margin = margin_of_long_run(&curves, risk);

    double by_spikes = fabs(ut_estimate_log_ratio(&plain) - ut_estimate_log_ratio(&clipped));
    double imbalance = spikes_imbalance(&spikes),
           critical = ut_critical_value(risk, UT_MAX_DEGREES);
    if (imbalance > critical) {
        plain.margin = hypot(plain.margin, by_spikes * critical / imbalance);
        return plain;
    }
    return by_spikes > fmax(plain.margin / 10, 1e-4) ? clipped : plain;
}
