#include "gpu/gpu_clock.h"

#include "base/clock.h"
#include "base/macros.h"

/* Clocks that part faster than this between two samples have jumped, not drifted. */
#define MAX_DRIFT 0.01

/* Either clock may be anywhere in its 64 bits. */
static int64_t difference(uint64_t a, uint64_t b)
{
    return (int64_t)(a - b);
}

void ut_gpu_clock_calibrate(struct ut_gpu_clock *clock, const struct u_trace_calibration *sample)
{
    uint64_t boot_ns = sample->cpu_ns + (uint64_t)ut_clock_offset_to_boot(sample->cpu_clock);
    struct ut_clock_sample latest = {sample->gpu_ns, difference(boot_ns, sample->gpu_ns)};
    clock->earlier = clock->calibrated ? clock->latest : latest;
    clock->latest = latest;
    clock->calibrated = true;
}

/* Between the last two samples, drift is taken to be even. */
static uint64_t calibrated_start(const struct ut_gpu_clock *clock,
                                 const struct ut_batch_times *batch)
{
    const struct ut_clock_sample *earlier = &clock->earlier, *latest = &clock->latest;
    uint64_t start = batch->first_gpu_ns + (uint64_t)latest->offset;
    double interval = (double)difference(latest->gpu_ns, earlier->gpu_ns);
    double age = (double)difference(latest->gpu_ns, batch->first_gpu_ns);
    double drift = (double)difference((uint64_t)latest->offset, (uint64_t)earlier->offset);
    if (interval <= 0 || age <= 0 || UT_MAX(drift, -drift) > interval * MAX_DRIFT)
        return start;
    return start - (uint64_t)(int64_t)(drift * UT_MIN(age / interval, 1));
}

/* The offset only moves when it has to, so it settles on the quickest submit seen. Some drivers
 * flush after they submit, so the retire is the surer of the two bounds. */
static uint64_t estimated_start(const struct ut_gpu_clock *clock,
                                const struct ut_batch_times *batch)
{
    uint64_t duration = batch->last_gpu_ns - batch->first_gpu_ns;
    uint64_t latest = batch->retire_ns - UT_MIN(duration, batch->retire_ns);
    uint64_t start = batch->submit_ns ? batch->submit_ns : latest;
    uint64_t unchanged = batch->first_gpu_ns + (uint64_t)clock->offset;
    if (clock->placed && difference(unchanged, batch->submit_ns) > 0)
        start = unchanged;
    return UT_MAX(UT_MIN(start, latest), clock->start_ns);
}

int64_t ut_gpu_clock_place(struct ut_gpu_clock *clock, const struct ut_batch_times *batch)
{
    uint64_t start =
        clock->calibrated ? calibrated_start(clock, batch) : estimated_start(clock, batch);
    /* Work that followed other work on the GPU does so on the timeline, however the offset moves.
     */
    if (clock->placed && batch->first_gpu_ns >= clock->last_gpu_ns)
        start = UT_MAX(start, clock->last_boot_ns);

    clock->placed = true;
    clock->offset = difference(start, batch->first_gpu_ns);
    clock->last_gpu_ns = batch->last_gpu_ns;
    clock->last_boot_ns = batch->last_gpu_ns + (uint64_t)clock->offset;
    return clock->offset;
}
