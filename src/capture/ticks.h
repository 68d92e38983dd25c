/* Turns the cycle counter's ticks into boot time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"
#include "capture/layout.h"

/* The counter that the inline path reads, where it is steady and the same on every core; otherwise
 * UT_COUNTER_BOOT_NS. Reads a file. */
enum ut_counter ut_counter_detect(void);

/* The first word of a record, without its type. Stamps wrap, so only their differences mean
 * anything. */
uint64_t ut_counter_stamp(enum ut_counter counter);

/* Holds from just after the previous sample up to its own. */
struct ut_tick_segment {
    uint64_t stamp, ns;
    double ns_per_stamp;
    int64_t first, last; /* the stamps that it serves, less `stamp` */
};

enum {
    UT_TICK_SEGMENTS = 256
};

/* A line through recent pairs of counter and clock, so that a slewed clock is followed and no error
 * adds up. Zeroed means empty. Not thread safe. */
struct ut_tick_map {
    struct ut_tick_segment current, segments[UT_TICK_SEGMENTS];
    uint64_t count;
};

/* Adds a pair that is later than all before it. Two are needed before converting. */
void ut_tick_map_add(struct ut_tick_map *map, uint64_t stamp, uint64_t ns);

/* Adds the present moment, unless the last pair is very recent. The second call may take a
 * millisecond. */
void ut_tick_map_sample(struct ut_tick_map *map, enum ut_counter counter);

/* The slow half of ut_tick_map_convert(). */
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
