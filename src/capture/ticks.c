#include "capture/ticks.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "base/clock.h"

enum {
    SAMPLE_TRIES = 5
};

/* A sample is accurate to about 20 ns, so samples this far apart give the rate to a few parts in a
 * million. */
#define SAMPLE_SPACING_NS (10 * UT_NS_PER_MS)
#define FIRST_SPACING_NS UT_NS_PER_MS

/* The kernel slews its clock by far less. Beyond this, the machine was suspended or migrated. */
#define MAX_RATE_CHANGE 0.2

#if defined(__x86_64__) || defined(__i386__)
static bool tsc_is_invariant(void)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && (edx & 1u << 8);
}

/* The kernel compares the cores' counters, and abandons a TSC that misbehaves. */
static bool kernel_uses_tsc(void)
{
    char name[8] = "";
    int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                  O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_tsc = read(fd, name, sizeof(name) - 1) > 0 && strcmp(name, "tsc\n") == 0;
    close(fd);
    return is_tsc;
}
#endif

enum ut_tick_source ut_ticks_detect(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return tsc_is_invariant() && kernel_uses_tsc() ? UT_TICKS_TSC : UT_TICKS_BOOT_NS;
#elif defined(__aarch64__)
    return UT_TICKS_ARM;
#else
    return UT_TICKS_BOOT_NS;
#endif
}

uint64_t ut_ticks_stamp(enum ut_tick_source counter)
{
    return (counter == UT_TICKS_BOOT_NS ? ut_boot_ns() : u_trace_read_counter_()) << 8;
}

static struct ut_tick_segment *segment_from_end(struct ut_tick_map *map, uint64_t age)
{
    return &map->segments[(map->count - 1 - age) % UT_TICK_SEGMENTS];
}

void ut_tick_map_add(struct ut_tick_map *map, uint64_t stamp, uint64_t ns)
{
    struct ut_tick_segment added = {
        .stamp = stamp, .ns = ns, .first = INT64_MIN, .last = INT64_MAX};
    if (map->count > 0) {
        struct ut_tick_segment *previous = segment_from_end(map, 0);
        int64_t span = (int64_t)(stamp - previous->stamp);
        double rate = span > 0 ? (double)(ns - previous->ns) / (double)span : 0;
        double known = previous->ns_per_stamp;
        bool plausible = known == 0 || (rate > known * (1 - MAX_RATE_CHANGE) &&
                                        rate < known * (1 + MAX_RATE_CHANGE));
        added.ns_per_stamp = plausible ? rate : known;
        if (known == 0)
            previous->ns_per_stamp = rate;
        previous->last = 0;
        if (span > 0)
            added.first = 1 - span;
    }
    map->count++;
    map->current = *segment_from_end(map, 0) = added;
}

void ut_tick_map_select(struct ut_tick_map *map, uint64_t stamp)
{
    uint64_t oldest = UT_MIN(map->count, UT_TICK_SEGMENTS) - 1;
    for (uint64_t age = 0; age <= oldest; age++) {
        map->current = *segment_from_end(map, age);
        if ((int64_t)(stamp - map->current.stamp) >= map->current.first)
            return;
    }
    map->current.first = INT64_MIN;
}

void ut_tick_map_sample(struct ut_tick_map *map, enum ut_tick_source counter)
{
    if (map->count > 0) {
        uint64_t elapsed = ut_boot_ns() - segment_from_end(map, 0)->ns;
        if (map->count > 1 && elapsed < SAMPLE_SPACING_NS)
            return;
        if (elapsed < FIRST_SPACING_NS)
            nanosleep(&(struct timespec){.tv_nsec = (long)(FIRST_SPACING_NS - elapsed)}, NULL);
    }

    /* Boot time is read between two reads of the counter. The try in which those are closest was
     * disturbed least. */
    uint64_t narrowest = UINT64_MAX, stamp = 0, ns = 0;
    for (int i = 0; i < SAMPLE_TRIES; i++) {
        uint64_t before = ut_ticks_stamp(counter);
        uint64_t now = ut_boot_ns();
        uint64_t width = ut_ticks_stamp(counter) - before;
        if (width < narrowest) {
            narrowest = width;
            stamp = counter == UT_TICKS_BOOT_NS ? now << 8 : before + width / 2;
            ns = now;
        }
    }
    ut_tick_map_add(map, stamp, ns);
}
