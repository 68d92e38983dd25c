/* Says who takes GPU events at this moment, apart from a queue's own outputs. These are
 * process-wide switches: the registry sets them, under its lock, and any thread may read them. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct ut_consumers {
    atomic_bool capture;         /* utrace's capture is recording GPU events */
    atomic_bool capture_later;   /* `record --delay` has yet to begin */
    atomic_uint driver_sessions; /* calls of u_trace_perfetto_start(), less those of _stop() */
};

extern struct ut_consumers ut_consumers;

/* The loads are relaxed, since the switches guard no data. */
static inline bool ut_capture_is_consuming(void)
{
    return atomic_load_explicit(&ut_consumers.capture, memory_order_relaxed);
}

static inline bool ut_capture_begins_later(void)
{
    return atomic_load_explicit(&ut_consumers.capture_later, memory_order_relaxed);
}

static inline bool ut_driver_is_consuming(void)
{
    return atomic_load_explicit(&ut_consumers.driver_sessions, memory_order_relaxed) != 0;
}

static inline bool ut_anyone_is_consuming(void)
{
    return ut_capture_is_consuming() || ut_driver_is_consuming();
}
