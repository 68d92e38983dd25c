/* System clocks, in nanoseconds. Every event's time is boot time, Perfetto's default. */
#pragma once

#include <stdint.h>
#include <time.h>

#define UT_NS_PER_MS INT64_C(1000000)
#define UT_NS_PER_S INT64_C(1000000000)

/* 0 for a clock that does not exist. */
static inline uint64_t ut_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * UT_NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t ut_boot_ns(void)
{
    return ut_clock_ns(CLOCK_BOOTTIME);
}

/* What to add to a recent time of `clock` to get boot time. Takes a few clock reads. */
int64_t ut_clock_offset_to_boot(clockid_t clock);
