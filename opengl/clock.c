#include "clock.h"

#include "base/clock.h"

/* Two crystals drift apart by some tens of microseconds in this time. */
#define SAMPLE_INTERVAL_NS (250 * UT_NS_PER_MS)

/* A reading that takes longer was preempted, or made the driver wait for the GPU. After a few in a
 * row it is the second, and the library estimates the offset instead. */
#define MAX_READING_NS (UT_NS_PER_MS / 5)
#define MAX_SLOW_SAMPLES 8

uint64_t ut_gl_clock_extend(struct ut_gl_clock *clock, unsigned bits, uint64_t timestamp,
                            uint64_t near_ns)
{
    if (bits >= 64)
        return timestamp;
    const uint64_t period = UINT64_C(1) << bits;
    if (!clock->has_offset) {
        /* One period more keeps the times just before this one positive. */
        clock->offset_ns = timestamp + period - near_ns;
        clock->has_offset = true;
    }
    const uint64_t earliest = near_ns + clock->offset_ns - period / 2;
    return earliest + ((timestamp - earliest) & (period - 1));
}

void ut_gl_clock_sample(struct ut_gl_clock *clock, const struct ut_gl_driver *driver)
{
    if (!driver->GetInteger64v || clock->is_monotonic || clock->slow_samples == MAX_SLOW_SAMPLES)
        return;
    const uint64_t before_ns = ut_clock_ns(CLOCK_MONOTONIC);
    if (clock->sampled_ns && before_ns - clock->sampled_ns < SAMPLE_INTERVAL_NS)
        return;
    GLint64 reading = 0;
    driver->GetInteger64v(GL_TIMESTAMP, &reading);
    const uint64_t after_ns = ut_clock_ns(CLOCK_MONOTONIC), gpu_ns = (uint64_t)reading;

    clock->is_monotonic = driver->timestamp_bits == 64 && before_ns <= gpu_ns && gpu_ns <= after_ns;
    if (!clock->is_monotonic && (!gpu_ns || after_ns - before_ns > MAX_READING_NS)) {
        if (++clock->slow_samples == MAX_SLOW_SAMPLES)
            clock->is_calibrated = false;
        return;
    }
    const uint64_t cpu_ns = clock->is_monotonic ? gpu_ns : before_ns + (after_ns - before_ns) / 2;
    clock->offset_ns = ut_gl_clock_extend(clock, driver->timestamp_bits, gpu_ns, cpu_ns) - cpu_ns;
    clock->slow_samples = 0;
    clock->sampled_ns = after_ns;
    clock->is_calibrated = true;
}

bool ut_gl_clock_calibrate(const struct ut_gl_clock *clock, struct u_trace_calibration *now)
{
    if (!clock->is_calibrated)
        return false;
    now->cpu_ns = ut_clock_ns(CLOCK_MONOTONIC);
    now->gpu_ns = now->cpu_ns + clock->offset_ns;
    return true;
}
