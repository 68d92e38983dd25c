#include "gpu/gpu_clock.h"

#include "base/log.h"
#include "base/macros.h"

/* An error up to this size is put down to imprecise readings and drift, and corrected in silence.
 */
#define TOLERANCE_NS 500000

/* A batch that is longer than the time from its submit to its retire means a wrong period or a
 * jump. A jump is assumed after this many plausible batches, or if it is this many times too long.
 */
#define BATCHES_TO_TRUST_RATE 8
#define LARGEST_PERIOD_ERROR 200

void ut_gpu_clock_init(struct ut_gpu_clock *clock, uint64_t now_ns)
{
    *clock = (struct ut_gpu_clock){.start_ns = now_ns, .rate = 1, .calibrated_rate = 1};
}

/* Calibration. */

static uint64_t extrapolate(const struct ut_clock_sample *sample, double rate, uint64_t gpu_ns)
{
    return ut_placement_boot_ns(
        &(struct ut_placement){.gpu_ns = sample->gpu_ns, .boot_ns = sample->boot_ns, .rate = rate},
        gpu_ns);
}

/* How much later `to` was taken than `from` predicts. */
static double drift_ns(const struct ut_gpu_clock *clock, const struct ut_clock_sample *from,
                       const struct ut_clock_sample *to)
{
    return (double)ut_ns_between(extrapolate(from, clock->calibrated_rate, to->gpu_ns),
                                 to->boot_ns);
}

static void note_jump(struct ut_gpu_clock *clock, uint64_t now_ns)
{
    clock->faults |= UT_CLOCK_JUMPED;
    clock->steady_since_ns = now_ns;
}

void ut_gpu_clock_calibrate(struct ut_gpu_clock *clock, const struct ut_clock_sample *sample)
{
    clock->earlier = clock->calibrated ? clock->latest : *sample;
    clock->latest = *sample;
    clock->calibrated = true;

    if (!ut_samples_allow_rate(&clock->earlier, sample, clock->calibrated_rate, UT_RATE_TOLERANCE,
                               TOLERANCE_NS)) {
        note_jump(clock, sample->boot_ns);
        clock->earlier = *sample;
    }
}

void ut_gpu_clock_set_calibrated_rate(struct ut_gpu_clock *clock, double rate, uint64_t now_ns)
{
    if (rate == 0)
        note_jump(clock, now_ns);
    else if (!ut_rates_agree(rate, 1, UT_RATE_TOLERANCE))
        clock->calibrated_rate = rate;
}

/* Drift is taken to be even between the last two samples. */
static struct ut_placement calibrated_placement(const struct ut_gpu_clock *clock,
                                                const struct ut_batch_times *times)
{
    const struct ut_clock_sample *earlier = &clock->earlier, *latest = &clock->latest;
    uint64_t start = extrapolate(latest, clock->calibrated_rate, times->first_gpu_ns);
    double interval = (double)ut_ns_between(earlier->gpu_ns, latest->gpu_ns);
    double age = (double)ut_ns_between(times->first_gpu_ns, latest->gpu_ns);
    if (interval > 0 && age > 0)
        start -= (uint64_t)(int64_t)(drift_ns(clock, earlier, latest) * UT_MIN(age / interval, 1));
    return (struct ut_placement){times->first_gpu_ns, start, clock->calibrated_rate, false};
}

/* How far the calibration puts the batch before its submit (negative) or after its retire, or 0 if
 * that is within its precision. */
static int64_t misplacement_ns(const struct ut_gpu_clock *clock, const struct ut_batch_times *times)
{
    const struct ut_placement placement = calibrated_placement(clock, times);
    int64_t early = ut_ns_between(times->earliest_ns, placement.boot_ns);
    int64_t late =
        ut_ns_between(times->retire_ns, ut_placement_boot_ns(&placement, times->last_gpu_ns));
    /* Drift is unknown before the earlier sample, so 0.1% is allowed for that time. */
    int64_t age = ut_ns_between(times->earliest_ns, clock->earlier.boot_ns);
    int64_t tolerance = TOLERANCE_NS + UT_MAX(age, 0) / 1000 +
                        (int64_t)UT_MAX(clock->earlier.error_ns, clock->latest.error_ns);
    if (early < -tolerance)
        return early;
    return late > tolerance ? late : 0;
}

/* Work from before the latest jump may have run on either side of it. */
static bool can_use_calibration(const struct ut_gpu_clock *clock,
                                const struct ut_batch_times *times)
{
    return clock->calibrated && !(clock->faults & UT_CLOCK_MISCALIBRATED) &&
           times->earliest_ns >= clock->steady_since_ns;
}

bool ut_gpu_clock_is_stale(const struct ut_gpu_clock *clock, const struct ut_batch_times *times)
{
    return can_use_calibration(clock, times) && clock->latest.boot_ns < times->retire_ns &&
           misplacement_ns(clock, times) != 0;
}

/* The estimate. */

static uint64_t duration_ns(const struct ut_batch_times *times, double rate)
{
    return ut_placement_boot_ns(&(struct ut_placement){.gpu_ns = times->first_gpu_ns, .rate = rate},
                                times->last_gpu_ns);
}

static uint64_t latest_start(const struct ut_batch_times *times, double rate)
{
    return times->retire_ns - UT_MIN(duration_ns(times, rate), times->retire_ns);
}

/* Keeps the previous batch's offset from GPU to CPU time, but starts no earlier than the submit and
 * ends no later than the retire. So the offset settles on the quickest submit seen. If both bounds
 * cannot hold, it keeps the second, because some drivers flush after they submit. */
static uint64_t estimated_start(const struct ut_gpu_clock *clock,
                                const struct ut_batch_times *times, double rate)
{
    uint64_t latest = latest_start(times, rate);
    uint64_t start = times->submit_ns ? times->submit_ns : latest;

    /* The old offset is of no use if it may come from a faulty calibration, if the rate is only
     * roughly known, or if the clock has jumped ahead. */
    if (clock->placed && clock->last.estimated && clock->last.rate == 1 && rate == 1) {
        uint64_t continued = ut_placement_boot_ns(&clock->last, times->first_gpu_ns);
        if (ut_ns_between(times->submit_ns, continued) > 0 &&
            ut_ns_between(latest, continued) <= TOLERANCE_NS)
            start = continued;
    }
    return UT_MAX(UT_MIN(start, latest), clock->start_ns);
}

/* The rate. */

static void check_rate(struct ut_gpu_clock *clock, const struct ut_batch_times *times)
{
    const struct ut_rate_bounds *bounds = &clock->rate_bounds;
    if (!ut_rate_bounds_add(&clock->rate_bounds, times, 1))
        return;
    const double calibrated = clock->calibrated_rate, middle = (bounds->low + bounds->high) / 2;
    if (calibrated != 1 && calibrated >= bounds->low * (1 - UT_RATE_TOLERANCE) &&
        calibrated <= bounds->high * (1 + UT_RATE_TOLERANCE)) {
        clock->rate = calibrated;
    } else if (bounds->high < 1) {
        /* Until the lower bound is close, the upper one is the better guess. */
        clock->rate = bounds->low > bounds->high / 2 ? middle : bounds->high;
    } else if (!(clock->faults & UT_CLOCK_JUMPED)) {
        /* A clock that stops while the GPU is idle looks the same, and its durations are right. */
        clock->faults |= UT_CLOCK_SLOW;
        clock->slow_rate = bounds->low;
    }
}

/* Returns the rate at which the batch fits between its submit and its retire, or 0 to drop it. */
static double rate_that_fits(struct ut_gpu_clock *clock, const struct ut_batch_times *times)
{
    double room = (double)ut_ns_between(times->submit_ns, times->retire_ns);
    double length = (double)(times->last_gpu_ns - times->first_gpu_ns) * clock->rate;
    if (length <= room * (1 + UT_RATE_TOLERANCE) + TOLERANCE_NS) {
        clock->plausible_batches++;
        return clock->rate;
    }
    bool rate_is_trusted = clock->plausible_batches >= BATCHES_TO_TRUST_RATE;
    clock->plausible_batches = 0;
    if (rate_is_trusted || length > room * LARGEST_PERIOD_ERROR) {
        clock->faults |= UT_CLOCK_JUMPED_IN_BATCH;
        return 0;
    }
    clock->faults |= UT_CLOCK_TOO_LONG;
    return clock->rate * room / length;
}

static bool place_by_calibration(struct ut_gpu_clock *clock, const struct ut_batch_times *times,
                                 struct ut_placement *placement)
{
    if (!can_use_calibration(clock, times))
        return false;
    clock->misplaced_ns = misplacement_ns(clock, times);
    if (clock->misplaced_ns) {
        clock->faults |= UT_CLOCK_MISCALIBRATED;
        return false;
    }
    *placement = calibrated_placement(clock, times);
    clock->rate = placement->rate;
    clock->plausible_batches = BATCHES_TO_TRUST_RATE;
    placement->boot_ns = UT_MAX(UT_MIN(placement->boot_ns, latest_start(times, placement->rate)),
                                times->earliest_ns);
    return true;
}

bool ut_gpu_clock_place(struct ut_gpu_clock *clock, const struct ut_batch_times *times,
                        struct ut_placement *placement)
{
    /* Without an exact submit time, nothing shows that a duration is impossible. */
    if (times->submit_is_exact)
        check_rate(clock, times);
    if (!place_by_calibration(clock, times, placement)) {
        double rate = times->submit_is_exact ? rate_that_fits(clock, times) : clock->rate;
        if (rate <= 0)
            return false;
        *placement = (struct ut_placement){times->first_gpu_ns, estimated_start(clock, times, rate),
                                           rate, true};
    }
    if (clock->rate != 1)
        clock->faults |= UT_CLOCK_WRONG_RATE;

    /* Never place a batch before the end of one that it followed on the GPU. */
    if (clock->placed && times->first_gpu_ns >= clock->last_gpu_ns)
        placement->boot_ns = UT_MAX(placement->boot_ns, clock->last_boot_ns);

    clock->placed = true;
    clock->last = *placement;
    clock->last_gpu_ns = times->last_gpu_ns;
    clock->last_boot_ns = ut_placement_boot_ns(placement, times->last_gpu_ns);
    return true;
}

#define CLOCK_OF "the GPU clock of queue \"%s\" "

void ut_gpu_clock_explain(const struct ut_gpu_clock *clock, unsigned faults, const char *queue)
{
    const double misplaced_s = (double)clock->misplaced_ns / 1e9;
    if (faults & UT_CLOCK_MISCALIBRATED)
        ut_log(CLOCK_OF
               "is calibrated wrongly: it puts work %.4g s %s, so the work's place in time "
               "is estimated instead",
               queue, UT_MAX(misplaced_s, -misplaced_s),
               misplaced_s < 0 ? "before its submit" : "after its fence");
    if (faults & UT_CLOCK_JUMPED)
        ut_log(CLOCK_OF "has jumped, restarted or stopped, as it may in a suspend, so the place in "
                        "time of the work around that is estimated",
               queue);
    if (faults & UT_CLOCK_JUMPED_IN_BATCH)
        ut_log(CLOCK_OF "jumped while work was running, so that work's events are dropped", queue);
    if (faults & UT_CLOCK_TOO_LONG)
        ut_log(CLOCK_OF "gives work more time than lay between its submit and its fence, so its "
                        "period is probably wrong; such work is shrunk to fit",
               queue);
    if (faults & UT_CLOCK_WRONG_RATE)
        ut_log(CLOCK_OF "has a wrong period: it runs about %.3g times as fast as the driver says; "
                        "ranges are rescaled, but printed timestamps are not",
               queue, 1 / clock->rate);
    if (faults & UT_CLOCK_SLOW)
        ut_log(CLOCK_OF
               "runs at no more than %.3g times the stated speed: either it stops while the "
               "GPU is idle, or it has a wrong period and all durations are too short",
               queue, 1 / clock->slow_rate);
}
