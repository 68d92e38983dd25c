#include "gpu/calibration.h"

#include "base/clock.h"

#define CALIBRATION_INTERVAL_NS (10 * UT_NS_PER_MS)
#define RATE_SAMPLES 4
#define FIRST_RATE_PAUSE_NS (5 * UT_NS_PER_MS)
#define BRIEF_INTERVAL_NS (UT_NS_PER_MS / 2)
#define BRIEF_ATTEMPTS 8

/* Call unlocked. */
static bool take_sample(struct ut_retirer *retirer, struct ut_clock_sample *sample)
{
    const struct ut_queue_config *config = retirer->config;
    struct u_trace_calibration reading = {.cpu_clock = CLOCK_MONOTONIC};
    const uint64_t before_ns = ut_boot_ns();
    if (retirer->abandoned || !config->driver.calibrate(config->utctx, &reading))
        return false;
    /* The driver reads two clocks, and the thread may have been preempted between them. */
    sample->error_ns = ut_boot_ns() - before_ns;
    sample->gpu_ns = reading.gpu_ns;
    sample->boot_ns = reading.cpu_ns + (uint64_t)ut_clock_offset_to_boot(reading.cpu_clock);
    return true;
}

/* Call unlocked. Beside a program with a steady pace, a clock that stops while the GPU is idle
 * loses the same part of every long interval, as a slow clock does. But in a brief interval it
 * either runs or stands still. The thread spins through that interval, because a sleep may last far
 * longer than was asked, and of several attempts it believes the one that was delayed least. */
static bool rate_holds_briefly(struct ut_retirer *retirer, double rate)
{
    bool holds = false;
    uint64_t quickest_ns = UINT64_MAX;
    for (int i = 0; i < BRIEF_ATTEMPTS && quickest_ns > 2 * BRIEF_INTERVAL_NS; i++) {
        struct ut_clock_sample from, to;
        const uint64_t start_ns = ut_boot_ns();
        if (!take_sample(retirer, &from))
            break;
        for (const uint64_t end_ns = ut_boot_ns() + BRIEF_INTERVAL_NS; ut_boot_ns() < end_ns;)
            continue;
        if (!take_sample(retirer, &to))
            break;
        const uint64_t took_ns = ut_boot_ns() - start_ns;
        if (took_ns < quickest_ns) {
            quickest_ns = took_ns;
            holds =
                ut_samples_allow_rate(&from, &to, rate, 2 * UT_RATE_TOLERANCE, UT_TICK_SLACK_NS);
        }
    }
    return holds;
}

/* Call unlocked, once for each queue. Returns the clock's rate, or 0 if it does not run evenly. */
static double measure_rate(struct ut_retirer *retirer, const struct ut_clock_sample *first)
{
    struct ut_clock_sample samples[RATE_SAMPLES] = {*first};
    bool precise = first->error_ns < FIRST_RATE_PAUSE_NS / 10;
    for (size_t i = 1; i < RATE_SAMPLES; i++) {
        nanosleep(&(struct timespec){.tv_nsec = FIRST_RATE_PAUSE_NS << (i - 1)}, NULL);
        /* Assume the stated period if a sample fails, or as soon as one interval agrees with it. */
        if (!take_sample(retirer, &samples[i]) ||
            ut_rates_agree(ut_rate_of_samples(&samples[i - 1], 2), 1, UT_RATE_TOLERANCE))
            return 1;
        precise &= samples[i].error_ns < FIRST_RATE_PAUSE_NS / 10;
    }
    const double rate = ut_rate_of_samples(samples, RATE_SAMPLES);
    if (rate != 0)
        return rate_holds_briefly(retirer, rate) ? rate : 0;
    /* Imprecise samples may disagree though the clock is even. */
    return precise ? 0 : 1;
}

bool ut_calibrate_if_due(struct ut_retirer *retirer, const struct ut_batch_times *times)
{
    struct ut_gpu_clock *clock = &retirer->timeline.clock;
    if (times->retire_ns < retirer->calibrated_ns + CALIBRATION_INTERVAL_NS &&
        !ut_gpu_clock_is_stale(clock, times))
        return true;
    retirer->calibrated_ns = times->retire_ns;
    const bool is_first = !clock->calibrated;

    struct ut_clock_sample sample;
    ut_retirer_unlock_to_call(retirer, "calibrate");
    const bool valid = take_sample(retirer, &sample);
    const double rate = valid && is_first ? measure_rate(retirer, &sample) : 1;
    if (!ut_retirer_lock(retirer))
        return false;
    if (valid)
        ut_gpu_clock_calibrate(clock, &sample);
    if (valid && is_first)
        ut_gpu_clock_set_calibrated_rate(clock, rate, ut_boot_ns());
    return true;
}
