/* Relates a context's timestamps to the monotonic clock. Only a thread that has the context can
 * read the GPU's clock, so that one takes the samples, and the worker gets their offset. */
#pragma once

#include <stdatomic.h>

#include <utrace/gpu.h>

#include "driver.h"

struct ut_gl_clock {
    _Atomic uint64_t offset_ns; /* the GPU's time less the CPU's */
    atomic_bool is_calibrated;
    bool is_monotonic; /* the GPU's clock is the monotonic one */
    bool has_offset;   /* a rough one will do to undo wrapping */
    unsigned slow_samples;
    uint64_t sampled_ns;
};

/* Takes a sample if the last one is old. Needs the context to be current. */
void ut_gl_clock_sample(struct ut_gl_clock *clock, const struct ut_gl_driver *driver);

/* Undoes the wrapping of a counter with fewer than 64 bits. `near_ns` is a monotonic time within
 * half a period of it. */
uint64_t ut_gl_clock_extend(struct ut_gl_clock *clock, unsigned bits, uint64_t timestamp,
                            uint64_t near_ns);

/* For u_trace_calibrate, on any thread. */
bool ut_gl_clock_calibrate(const struct ut_gl_clock *clock, struct u_trace_calibration *now);
