#include "doctor/checks.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "report/terminal.h"

#define LEAST_RATIO 3.0
#define MOST_RATIO 5.0
#define LEAST_HEAVY_SHARE 0.75
#define PLACEMENT_TOLERANCE_NS 200e3
#define COARSEST_STEP_NS 100e3
#define RATE_TOLERANCE 0.02

static UT_PRINTF(5, 6) void add(struct ut_checks *checks, const char *name,
                                enum ut_check_status status, double value, const char *format, ...)
{
    struct ut_check *check = &checks->items[checks->count++];
    *check = (struct ut_check){.name = name, .status = status, .value = value};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(check->text, sizeof(check->text), format, arguments);
    va_end(arguments);
    checks->trusted &= status != UT_CHECK_FAILED;
}

static enum ut_check_status passed_if(bool condition)
{
    return condition ? UT_CHECK_PASSED : UT_CHECK_FAILED;
}

/* One time for each round. */
struct times {
    double ns[UT_DOCTOR_MAX_ROUNDS];
    size_t count;
};

static int compare_times(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* Other programs only ever lengthen a round, so the quickest is the best measure where some round
 * ran undisturbed. On a machine so busy that none did, the median or the sum is better. */
enum summary {
    QUICKEST,
    MEDIAN,
    SUM,
    SUMMARY_COUNT
};

static double summarise(struct times times, enum summary summary)
{
    qsort(times.ns, times.count, sizeof(times.ns[0]), compare_times);
    double sum = 0;
    for (size_t i = 0; i < times.count; i++)
        sum += times.ns[i];
    return summary == SUM ? sum : times.ns[summary == MEDIAN ? times.count / 2 : 0];
}

/* Returns the first summary's ratio that lies in the limits, or else that of the quickest rounds.
 * A fault in the timing is the same in every round, and so moves all three out of them. */
static double ratio_of(const struct times *a, const struct times *b, double least, double most)
{
    for (enum summary summary = 0; summary < SUMMARY_COUNT; summary++) {
        double ratio = summarise(*a, summary) / summarise(*b, summary);
        if (ratio >= least && ratio <= most)
            return ratio;
    }
    return summarise(*a, QUICKEST) / summarise(*b, QUICKEST);
}

/* The self time of `count` ranges in each round, from the range `first` of a step on. */
static struct times self_times(const struct ut_doctor_evidence *evidence, enum ut_doctor_step step,
                               size_t first, size_t count)
{
    struct times times = {.count = evidence->traced.round_count};
    for (uint32_t round = 0; round < times.count; round++) {
        for (size_t i = first; i < first + count; i++)
            times.ns[round] += (double)ut_doctor_ranges_of(evidence, round, step)[i].self_ns;
    }
    return times;
}

static double scaling_of(const struct ut_doctor_evidence *evidence)
{
    struct times singles = self_times(evidence, UT_STEP_SINGLE, 0, UT_STEP_QUADRUPLE);
    struct times quadruple = self_times(evidence, UT_STEP_QUADRUPLE, 0, 1);
    return 4 * ratio_of(&quadruple, &singles, LEAST_RATIO / 4, MOST_RATIO / 4);
}

bool ut_doctor_doubts_scaling(const struct ut_doctor_evidence *evidence)
{
    if (!ut_doctor_is_complete(evidence))
        return false;
    double ratio = scaling_of(evidence);
    return ratio < LEAST_RATIO || ratio > MOST_RATIO;
}

static void check_scaling(const struct ut_doctor_evidence *evidence, struct ut_checks *checks)
{
    double ratio = scaling_of(evidence->longer ? evidence->longer : evidence);
    if (!isfinite(ratio))
        add(checks, "scaling", UT_CHECK_FAILED, NAN, "Work measures no time at all.");
    else
        add(checks, "scaling", passed_if(ratio >= LEAST_RATIO && ratio <= MOST_RATIO), ratio,
            "Four times the work measures %.2f times as long%s.", ratio,
            evidence->longer ? ", in a second run with longer dispatches" : "");
}

static void check_separation(const struct ut_doctor_evidence *evidence, struct ut_checks *checks)
{
    struct times heavy = self_times(evidence, UT_STEP_MIXED, 0, 1);
    struct times light = self_times(evidence, UT_STEP_MIXED, 1, UT_DOCTOR_LIGHT_DISPATCHES);
    double share = 1 / (1 + ratio_of(&light, &heavy, 0, 1 / LEAST_HEAVY_SHARE - 1));
    double work =
        (double)UT_DOCTOR_LIGHT_DIVISOR / (UT_DOCTOR_LIGHT_DIVISOR + UT_DOCTOR_LIGHT_DISPATCHES);
    bool is_told = share >= LEAST_HEAVY_SHARE;
    add(checks, "separation", passed_if(is_told), share,
        "Heavy and light work are %stold apart without barriers: %.0f%% of the work got %.0f%% of "
        "the time.%s",
        is_told ? "" : "not ", 100 * work, isfinite(share) ? 100 * share : 0,
        is_told ? "" : " Try `utrace record --serialize`.");
}

static void check_placement(const struct ut_doctor_evidence *evidence, struct ut_checks *checks)
{
    double worst_ns = 0;
    size_t outside = 0;
    for (uint32_t round = 0; round < evidence->traced.round_count; round++) {
        for (enum ut_doctor_step step = 0; step < UT_STEP_COUNT; step++) {
            struct ut_doctor_submit submit = evidence->traced.submits[round][step];
            const struct ut_doctor_range *ranges = ut_doctor_ranges_of(evidence, round, step);
            for (size_t i = 0; i < ut_doctor_dispatch_count(step); i++) {
                double ns = fmax((double)(int64_t)(submit.from_ns - ranges[i].start_ns),
                                 (double)(int64_t)(ranges[i].end_ns - submit.until_ns));
                worst_ns = fmax(worst_ns, ns);
                outside += ns > PLACEMENT_TOLERANCE_NS;
            }
        }
    }
    if (outside)
        add(checks, "placement", UT_CHECK_FAILED, worst_ns,
            "%zu of %zu ranges lie outside their submit and its fence, by up to %s.", outside,
            evidence->range_count, ut_duration(worst_ns).text);
    else
        add(checks, "placement", UT_CHECK_PASSED, worst_ns,
            "All %zu ranges lie between their submit and its fence%s.", evidence->range_count,
            evidence->clock_estimated ? ", on an estimated clock" : "");
}

static void check_results(const struct ut_doctor_evidence *evidence, struct ut_checks *checks)
{
    bool same = evidence->traced.result_hash == evidence->untraced.result_hash;
    add(checks, "results", passed_if(same), NAN,
        same ? "The work computes the same results with and without tracing."
             : "The work computes different results under tracing.");
}

/* How fast the GPU's clock ran between two readings, where 1 is the stated rate. Each timestamp was
 * written at some time during its submit, which gives the bounds. */
struct rate {
    double least, most;
};

static struct rate rate_between(const struct ut_doctor_device *device,
                                const struct ut_doctor_reading *first,
                                const struct ut_doctor_reading *second)
{
    double gpu_ns =
        (double)ut_doctor_ticks_between(device, first->ticks, second->ticks) * device->tick_ns;
    return (struct rate){
        gpu_ns / (double)(second->submit.until_ns - first->submit.from_ns) * (1 - RATE_TOLERANCE),
        gpu_ns / (double)(second->submit.from_ns - first->submit.until_ns) * (1 + RATE_TOLERANCE)};
}

/* A wrong period gives the same wrong rate in every interval. A counter that stops, jumps or
 * restarts does not, and utrace places its ranges by their submits. */
static void check_rate(const struct ut_doctor_run *run, struct ut_checks *checks)
{
    const struct ut_doctor_reading *readings = run->readings,
                                   *last = &readings[UT_DOCTOR_CLOCK_READINGS - 1];
    struct rate common = {0, INFINITY};
    for (const struct ut_doctor_reading *reading = readings; reading < last; reading++) {
        struct rate rate = rate_between(&run->device, reading, reading + 1);
        common = (struct rate){fmax(common.least, rate.least), fmin(common.most, rate.most)};
    }
    double rate = (double)ut_doctor_ticks_between(&run->device, readings->ticks, last->ticks) *
                  run->device.tick_ns / (double)(last->submit.until_ns - readings->submit.until_ns);
    if (common.most == 0)
        add(checks, "clock_rate", UT_CHECK_FAILED, 0, "The GPU's clock does not advance.");
    else if (common.least > common.most)
        add(checks, "clock_rate", UT_CHECK_NOTED, NAN,
            "The GPU's clock stops or jumps between submits, so a wrong period would go unseen.");
    else if (common.least > 1 || common.most < 1)
        add(checks, "clock_rate", UT_CHECK_FAILED, rate,
            "The driver states a wrong timestamp period: %.4g ns, where a tick takes %.3g ns.",
            run->device.tick_ns, run->device.tick_ns / rate);
    else
        add(checks, "clock_rate", UT_CHECK_PASSED, rate,
            "The GPU's clock runs at the rate that its driver states.");
}

static void check_resolution(const struct ut_doctor_run *run, struct ut_checks *checks)
{
    double step_ns = (double)run->tick_step * run->device.tick_ns;
    if (!run->tick_step)
        add(checks, "resolution", UT_CHECK_FAILED, NAN,
            "The clock is too coarse to tell one submit from the next.");
    else
        add(checks, "resolution", passed_if(step_ns <= COARSEST_STEP_NS), step_ns,
            "The clock has a resolution of %s, and %u bits.", ut_duration(step_ns).text,
            run->device.tick_bits);
}

static double quickest_tiny_ns(const struct ut_doctor_run *run)
{
    uint64_t quickest = UINT64_MAX;
    for (uint32_t round = 0; round < run->round_count; round++)
        quickest = UT_MIN(quickest, run->tiny_ns[round]);
    return (double)quickest / UT_DOCTOR_TINY_DISPATCHES;
}

static void measure_overhead(const struct ut_doctor_evidence *evidence, struct ut_checks *checks)
{
    double plain_ns = quickest_tiny_ns(&evidence->untraced);
    double added_ns = fmax(quickest_tiny_ns(&evidence->traced) - plain_ns, 0);
    add(checks, "overhead", UT_CHECK_NOTED, added_ns,
        "Tracing adds %s to each timed command; the smallest dispatch takes %s without it.",
        added_ns > 0 ? ut_duration(added_ns).text : "too little to measure",
        ut_duration(plain_ns).text);
}

void ut_doctor_judge(const struct ut_doctor_evidence *evidence, struct ut_checks *checks)
{
    *checks = (struct ut_checks){.trusted = true};
    if (evidence->untraced.finished) {
        check_rate(&evidence->untraced, checks);
        check_resolution(&evidence->untraced, checks);
    }
    if (evidence->problem.size) {
        add(checks, "workload", UT_CHECK_FAILED, NAN, "It cannot be checked: %s.",
            evidence->problem.data);
        return;
    }
    if (ut_doctor_is_complete(evidence)) {
        check_scaling(evidence, checks);
        check_separation(evidence, checks);
        check_placement(evidence, checks);
    } else {
        add(checks, "completeness", UT_CHECK_FAILED, (double)evidence->range_count,
            "The trace has %zu ranges for %zu dispatches.", evidence->range_count,
            evidence->expected_range_count);
    }
    check_results(evidence, checks);
    measure_overhead(evidence, checks);
}
