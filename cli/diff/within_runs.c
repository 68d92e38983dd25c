/* The two runs are compared stretch by stretch, so that what a scene does to both of them cancels.
 * Noise is how the ratio varies between neighbouring stretches. How it varies over the whole run is
 * the shape of the change, and must not widen the interval. */
#include "diff/within_runs.h"

#include "base/macros.h"
#include "diff/periods.h"
#include "diff/spikes.h"

#define LEAST_STRETCHES 2
#define LEAST_FOR_ROBUST 12

/* Spikes that come with more calls, or that recur, need lean only this far to count as a change. */
#define LEAN_WITH_EVIDENCE 1.5
#define LEAST_MORE_CALLS 1.02

/* Drift is measured between neighbouring windows, of which the run has this many. */
#define DRIFT_WINDOWS 12
#define DRIFT_DEGREES 12

/* A change that comes and goes looks like drift. So that it cannot hide itself, drift may raise the
 * standard error only to this multiple of what jitter gives, or to this error if that is more. */
#define MAX_DRIFT_FACTOR 2.5
#define MAX_DRIFT_ERROR 0.0125

/* Whole periods are compared where that makes the interval this many times narrower. */
#define LEAST_GAIN_BY_PERIOD 2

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
    ut_curves_log_ratios(curves, ratios);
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
    ut_curves_log_ratios(curves, ratios);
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

static bool has_more_calls(const struct ut_measures *measures, enum ut_side side)
{
    double rates[2];
    for (enum ut_side each = UT_BEFORE; each <= UT_AFTER; each++) {
        const struct ut_measure *measure = measures->runs[each];
        rates[each] = (double)measure->calls / (double)(measure->steps.end - measure->steps.first);
    }
    return rates[side] > LEAST_MORE_CALLS * rates[!side];
}

/* Widens the interval by a part of what the spikes add, since their number is partly chance. */
static struct ut_estimate with_spikes(struct ut_estimate estimate,
                                      const struct ut_estimate *clipped, double part)
{
    double added = ut_estimate_log_ratio(&estimate) - ut_estimate_log_ratio(clipped);
    estimate.margin = hypot(estimate.margin, part * added);
    return estimate;
}

/* The plain means agree with the report's, so they stay unless leaving spikes out matters. */
static struct ut_estimate simpler_of(struct ut_estimate plain, struct ut_estimate other)
{
    double difference = fabs(ut_estimate_log_ratio(&plain) - ut_estimate_log_ratio(&other));
    return difference > fmax(plain.margin / 10, 1e-4) ? other : plain;
}

static struct ut_estimate estimate_from(struct ut_curves curves, const struct ut_measures *measures,
                                        struct ut_risk *risk)
{
    struct ut_estimate plain = {ut_measure_value(measures->runs[UT_BEFORE]),
                                ut_measure_value(measures->runs[UT_AFTER]), INFINITY,
                                UT_BASIS_MEAN};
    size_t stretches = curves.count;
    drop_empty_stretches(&curves);
    if (curves.count < LEAST_STRETCHES || plain.before_ns <= 0 || plain.after_ns <= 0)
        return plain;
    if (curves.count < LEAST_FOR_ROBUST) {
        plain.margin = margin_of_short_run(&curves, risk);
        return plain;
    }

    struct ut_spikes spikes;
    ut_spikes_clip(&spikes, &curves, measures);
    struct ut_estimate clipped = {value_of(&curves, measures, UT_BEFORE, stretches),
                                  value_of(&curves, measures, UT_AFTER, stretches), INFINITY,
                                  UT_BASIS_WITHOUT_SPIKES};
    if (clipped.before_ns <= 0 || clipped.after_ns <= 0)
        return plain;
    plain.margin = clipped.margin = margin_of_long_run(&curves, risk);

    /* Each doubt is below 1 where the spikes lean to one run beyond chance. */
    double critical = ut_critical_value(risk, UT_MAX_DEGREES);
    double in_number = ut_spikes_lean_in_number(&spikes);
    enum ut_side side = in_number > 0 ? UT_AFTER : UT_BEFORE;
    bool has_evidence = fabs(in_number) > LEAN_WITH_EVIDENCE &&
                        (has_more_calls(measures, side) || ut_spikes_recur(&spikes, side));
    double number_doubt = (has_evidence ? LEAN_WITH_EVIDENCE / 2 : critical) / fabs(in_number);
    double size_doubt = critical / fabs(ut_spikes_lean_in_size(&spikes));
    if (size_doubt < 1)
        return with_spikes(plain, &clipped, fmin(size_doubt, number_doubt));
    if (number_doubt >= 1)
        return simpler_of(plain, clipped);

    struct ut_estimate typical = clipped;
    *(side == UT_AFTER ? &typical.after_ns : &typical.before_ns) +=
        fabs(ut_spikes_typical_excess_ns(&spikes)) / (double)stretches *
        measures->runs[side]->scale;
    return with_spikes(simpler_of(plain, typical), &clipped, number_doubt);
}

struct ut_estimate ut_estimate_within_runs(const struct ut_measures *measures, struct ut_risk *risk)
{
    struct ut_curves curves;
    ut_curves_init(&curves, measures, UT_MAX_BLOCKS, UT_MEDIAN);
    struct ut_estimate by_step = estimate_from(curves, measures, risk);
    if (isinf(by_step.margin) || !ut_curves_init_by_period(&curves, measures))
        return by_step;
    struct ut_estimate by_period = estimate_from(curves, measures, risk);
    /* Where a run stops within a period is chance, so what that adds widens the interval. */
    double whole_ratio = measures->runs[UT_AFTER]->mean_ns / measures->runs[UT_BEFORE]->mean_ns;
    by_period.margin += fabs(log(whole_ratio) - ut_curves_log_ratio(&curves, 0, curves.count));
    return by_period.margin * LEAST_GAIN_BY_PERIOD < by_step.margin ? by_period : by_step;
}
