/* Places one queue's timestamps on the boot clock. A batch is shifted as a whole, so the durations
 * inside it stay exact. Not thread safe.
 *
 * Work can only run between its submit and its retire. The driver's calibration is used as long as
 * it puts batches there. Otherwise their place is estimated from those two times alone. */
#pragma once

#include "gpu/clock_rate.h"

/* What has been found wrong with a clock. */
enum ut_clock_fault {
    UT_CLOCK_MISCALIBRATED = 1 << 0, /* calibration put work where it cannot have run */
    UT_CLOCK_JUMPED = 1 << 1,        /* it jumped, restarted or stopped between calibrations */
    UT_CLOCK_WRONG_RATE = 1 << 2,    /* durations are multiplied by `rate` */
    UT_CLOCK_SLOW = 1 << 3,          /* either its rate is `slow_rate`, or it stops while idle */
    UT_CLOCK_TOO_LONG = 1 << 4,      /* a batch was longer than possible, and has been shrunk */
    UT_CLOCK_JUMPED_IN_BATCH = 1 << 5,
};

/* Maps a batch's GPU times to boot times. */
struct ut_placement {
    uint64_t gpu_ns, boot_ns; /* its start */
    double rate;
    bool estimated;
};

struct ut_gpu_clock {
    uint64_t start_ns; /* no work is older */
    double rate;       /* see clock_rate.h */

    /* The last two calibrations. The clock has run evenly from `steady_since_ns` to the latest. */
    bool calibrated;
    struct ut_clock_sample earlier, latest;
    uint64_t steady_since_ns;
    double calibrated_rate; /* as measured from calibrations; 1 until then */

    bool placed; /* the next three fields describe the last batch */
    struct ut_placement last;
    uint64_t last_gpu_ns, last_boot_ns; /* its end */

    struct ut_rate_bounds rate_bounds;
    unsigned plausible_batches; /* how many in a row have fitted between submit and retire */

    unsigned faults;      /* a set of ut_clock_fault, which only grows */
    int64_t misplaced_ns; /* for UT_CLOCK_MISCALIBRATED: negative for too early */
    double slow_rate;
};

void ut_gpu_clock_init(struct ut_gpu_clock *clock, uint64_t now_ns);

void ut_gpu_clock_calibrate(struct ut_gpu_clock *clock, const struct ut_clock_sample *sample);

/* Takes the rate of samples that end at the boot time `now_ns`, or 0 if they were uneven. */
void ut_gpu_clock_set_calibrated_rate(struct ut_gpu_clock *clock, double rate, uint64_t now_ns);

/* Whether the last calibration misplaces the batch. A fresh one should then be taken before it is
 * placed, in case the clock has merely jumped since. */
bool ut_gpu_clock_is_stale(const struct ut_gpu_clock *clock, const struct ut_batch_times *times);

/* Places the next batch. False where the clock jumped while it ran, so that its times are useless.
 */
bool ut_gpu_clock_place(struct ut_gpu_clock *clock, const struct ut_batch_times *times,
                        struct ut_placement *placement);

/* Says on standard error what the faults in `faults` mean for the queue of that name. */
void ut_gpu_clock_explain(const struct ut_gpu_clock *clock, unsigned faults, const char *queue);

static inline uint64_t ut_placement_boot_ns(const struct ut_placement *placement, uint64_t gpu_ns)
{
    int64_t elapsed = ut_ns_between(placement->gpu_ns, gpu_ns);
    if (placement->rate != 1) {
        /* The limits keep the conversion defined after a jump of any size. */
        double scaled = (double)elapsed * placement->rate;
        elapsed = scaled > 0x1p62 ? INT64_MAX : scaled < -0x1p62 ? INT64_MIN : (int64_t)scaled;
    }
    return placement->boot_ns + (uint64_t)elapsed;
}
