#include "device_clock.h"

#include "base/clock.h"

/* Nothing can have been created, enqueued and run this soon after a clock has started. */
#define EARLIEST_END_NS 1000

/* No profiling clock has ticks this long. */
#define LONGEST_TICK_NS (50 * UT_NS_PER_MS)

/* The device's clock may be anywhere in its 64 bits, so comparisons wrap. */
static bool is_before(uint64_t a, uint64_t b)
{
    return (int64_t)(a - b) < 0;
}

bool ut_cl_times_are_made_up(const struct ut_cl_device_clock *clock,
                             const struct ut_cl_profile *profile,
                             const struct ut_cl_observed *observed)
{
    const bool stands_still = clock->has_offset && profile->end_ns == clock->last.end_ns &&
                              observed->called_ns > clock->last_finished_ns + LONGEST_TICK_NS;
    return profile->end_ns < EARLIEST_END_NS || is_before(profile->end_ns, profile->start_ns) ||
           stands_still;
}

uint64_t ut_cl_device_clock_place(struct ut_cl_device_clock *clock,
                                  const struct ut_cl_profile *profile,
                                  const struct ut_cl_observed *observed)
{
    /* Some drivers leave the "queued" time at 0, or copy the start into it. */
    const bool knows_queued =
        profile->queued_ns && is_before(profile->queued_ns, profile->start_ns);
    const uint64_t least =
        observed->called_ns - (knows_queued ? profile->queued_ns : profile->start_ns);
    uint64_t most = observed->finished_ns - profile->end_ns;
    if (knows_queued && is_before(observed->returned_ns - profile->queued_ns, most))
        most = observed->returned_ns - profile->queued_ns;

    /* The offset moves only as far as it must, so it follows a drift without any jitter. */
    if (is_before(most, clock->offset_ns))
        clock->offset_ns = most;
    if (!clock->has_offset || is_before(clock->offset_ns, least))
        clock->offset_ns = least;

    /* A correction must not make a command overlap one that it followed on the device. */
    const uint64_t duration_ns = profile->end_ns - profile->start_ns;
    uint64_t start_ns = profile->start_ns + clock->offset_ns;
    if (clock->has_offset && !is_before(profile->start_ns, clock->last.end_ns) &&
        start_ns < clock->last_end_ns && clock->last_end_ns + duration_ns <= observed->finished_ns)
        start_ns = clock->last_end_ns;

    clock->has_offset = true;
    clock->last = *profile;
    clock->last_end_ns = start_ns + duration_ns;
    clock->last_finished_ns = observed->finished_ns;
    return start_ns;
}
