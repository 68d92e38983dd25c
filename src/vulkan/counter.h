/* Turns the ticks of a GPU counter, which may be narrow and wrap, into nanoseconds that don't.
 *
 * The CPU's clock tells how often it has wrapped since it was last seen, so an idle spell of any
 * length does no harm. All CPU times are CLOCK_MONOTONIC. Not thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ut_vk_counter {
    double period_ns;
    uint32_t bits;

    bool started;
    uint64_t origin_raw, origin_ns; /* the first reading */
    int64_t anchor_ticks;           /* a recent reading, from the origin and with its wraps */
    uint64_t anchor_cpu_ns;         /* about when that was */
};

/* Says that `raw` was read between two CPU times, and returns it in nanoseconds. Where they are
 * more than a wrap apart, it is taken to be from the last wrap. */
uint64_t ut_vk_counter_anchor(struct ut_vk_counter *counter, uint64_t raw, uint64_t after_cpu_ns,
                              uint64_t before_cpu_ns);

/* A reading from within half a wrap of the anchor, in nanoseconds. */
uint64_t ut_vk_counter_ns(const struct ut_vk_counter *counter, uint64_t raw);
