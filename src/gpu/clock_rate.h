/* Finds out how fast a GPU's clock really runs, for drivers that state a wrong tick period. A rate
 * is CPU nanoseconds for each of the GPU's, so it is 1 where the period is right. Not thread safe.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Crystals differ by far less than this, so a larger difference is no drift. */
#define UT_RATE_TOLERANCE 0.01

/* Allows for the size of a tick. */
#define UT_TICK_SLACK_NS 20000.0

/* One instant on both clocks. */
struct ut_clock_sample {
    uint64_t gpu_ns, boot_ns;
    uint64_t error_ns; /* how far apart the two readings may have been */
};

/* What is known of one batch's time. All but the first two are boot times. */
struct ut_batch_times {
    uint64_t first_gpu_ns, last_gpu_ns;
    uint64_t submit_ns;   /* about when it was submitted, or 0 where that is unknown */
    uint64_t retire_ns;   /* it had finished by then */
    uint64_t earliest_ns; /* it certainly had not started before then, or 0 */
    bool submit_is_exact; /* the driver gave `submit_ns`, and `earliest_ns` is the same */
};

/* Either clock may be anywhere in its 64 bits, so differences wrap. */
static inline int64_t ut_ns_between(uint64_t from, uint64_t to)
{
    return (int64_t)(to - from);
}

static inline bool ut_rates_agree(double a, double b, double tolerance)
{
    return a >= b * (1 - tolerance) && a <= b * (1 + tolerance);
}

/* Returns the rate between the first and the last sample, or 0 if it is not the same between each
 * sample and the next. */
double ut_rate_of_samples(const struct ut_clock_sample *samples, size_t count);

/* Whether the clock can have run at `rate` between two samples. It may be off by their errors, by
 * the fraction `tolerance` of the interval, and by `slack_ns`. */
bool ut_samples_allow_rate(const struct ut_clock_sample *from, const struct ut_clock_sample *to,
                           double rate, double tolerance, double slack_ns);

/* Without calibration, any two batches still limit the rate, since each ran between its submit and
 * its retire. A jump of the clock contradicts the assumed rate once. A wrong period does so
 * repeatedly, and one other rate fits all those batches. Zero this to start. */
struct ut_rate_bounds {
    bool started;
    struct ut_batch_times recent; /* the batch of the last contradiction, or the first one */
    struct ut_batch_times origin; /* the batch from before the first contradiction */
    unsigned contradictions;
    double low, high; /* with contradictions: the rates that fit everything since `origin` */
};

/* Adds a batch whose submit time is exact. Returns true once `assumed` is proven wrong, and then
 * for as long as further batches agree: the true rate is between `low` and `high`. */
bool ut_rate_bounds_add(struct ut_rate_bounds *bounds, const struct ut_batch_times *batch,
                        double assumed);
