/* Turns the cycle counter's ticks into boot time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"
#include "capture/layout.h"

/* The counter that the inline path reads, where it is steady and the same on every core; otherwise
 * UT_TICKS_BOOT_NS. Reads a file. */
enum ut_tick_source ut_ticks_detect(void);

/* Reads the counter, shifted as in the first word of a record. Such stamps wrap, so only their
 * differences mean anything. */
uint64_t ut_ticks_stamp(enum ut_tick_source counter);

/* The conversion for the stamps between the previous sample and this one, (stamp, ns). */
struct ut_tick_segment {
    uint64_t stamp, ns;
    double ns_per_stamp;
    int64_t first, last; /* the range of stamps that it covers, relative to `stamp` */
};

enum {
    UT_TICK_SEGMENTS = 256
};

/* Converts by linear interpolation between recent samples of both the counter and boot time. So it
 * follows a clock that NTP adjusts, and errors do not accumulate. Zeroed means empty. Not thread
 * safe. */
struct ut_tick_map {
    struct ut_tick_segment current, segments[UT_TICK_SEGMENTS];
    uint64_t count;
};

/* Adds a sample that is later than all before it. Two are needed before converting. */
void ut_tick_map_add(struct ut_tick_map *map, uint64_t stamp, uint64_t ns);

/* Samples the clocks now, unless the last sample is very recent. The second call may sleep for a
 * millisecond, to get a usable rate. */
void ut_tick_map_sample(struct ut_tick_map *map, enum ut_tick_source counter);

/* The slow path of ut_tick_map_convert(): makes the segment that covers `stamp` current. */
void ut_tick_map_select(struct ut_tick_map *map, uint64_t stamp);

static inline uint64_t ut_tick_map_convert(struct ut_tick_map *map, uint64_t stamp)
{
    const struct ut_tick_segment *segment = &map->current;
    int64_t offset = (int64_t)(stamp - segment->stamp);
    if (UT_UNLIKELY(offset < segment->first || offset > segment->last)) {
        ut_tick_map_select(map, stamp);
        offset = (int64_t)(stamp - segment->stamp);
    }
    return segment->ns + (uint64_t)(int64_t)((double)offset * segment->ns_per_stamp);
}
