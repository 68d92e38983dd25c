/* Places one queue's timestamps on the boot clock. A batch is shifted as a whole, so the durations
 * inside it stay exact. Not thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <utrace/gpu.h>

struct ut_clock_sample {
    uint64_t gpu_ns;
    int64_t offset;
};

/* Zero it, and set `start_ns`. */
struct ut_gpu_clock {
    uint64_t start_ns; /* no work is older */
    bool calibrated, placed;
    struct ut_clock_sample earlier, latest;
    int64_t offset;                     /* of the last batch */
    uint64_t last_gpu_ns, last_boot_ns; /* its end */
};

/* What is known of a batch's time. */
struct ut_batch_times {
    uint64_t first_gpu_ns, last_gpu_ns;
    uint64_t submit_ns; /* 0 where unknown */
    uint64_t retire_ns;
};

void ut_gpu_clock_calibrate(struct ut_gpu_clock *clock, const struct u_trace_calibration *sample);

/* Returns what to add to the timestamps of the next batch. */
int64_t ut_gpu_clock_place(struct ut_gpu_clock *clock, const struct ut_batch_times *batch);
