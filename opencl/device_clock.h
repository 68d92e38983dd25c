/* Moves a queue's profiling times to the boot clock, and recognises made-up ones. Not thread safe.
 *
 * Many drivers cannot be asked for their clock. But each stamps a command's "queued" time inside
 * the enqueue call, so every command bounds the offset between the two clocks to the length of that
 * call, usually a few microseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the driver says of a finished command, on its own clock. */
struct ut_cl_profile {
    uint64_t queued_ns, start_ns, end_ns;
};

/* What the layer saw of it, on the boot clock. */
struct ut_cl_observed {
    uint64_t called_ns, returned_ns; /* around its enqueue call */
    uint64_t finished_ns;            /* it had finished by then */
};

/* Zero it to start. */
struct ut_cl_device_clock {
    bool has_offset;
    uint64_t offset_ns; /* boot time less device time, modulo 2^64 */

    /* The last command with real times. */
    struct ut_cl_profile last;
    uint64_t last_end_ns, last_finished_ns;
};

/* Whether no clock can have given these times. */
bool ut_cl_times_are_made_up(const struct ut_cl_device_clock *clock,
                             const struct ut_cl_profile *profile,
                             const struct ut_cl_observed *observed);

/* Returns the command's start in boot time. Its duration stays as the driver gave it. */
uint64_t ut_cl_device_clock_place(struct ut_cl_device_clock *clock,
                                  const struct ut_cl_profile *profile,
                                  const struct ut_cl_observed *observed);
