#include "vulkan/counter.h"

#include "base/macros.h"

/* Wider counters last for years, and would overflow if a wrap were added to them. */
#define WIDEST_WRAPPING_BITS 48

/* Many tick counts give the reading `raw`, one in each wrap. Returns the closest to `near`. */
static int64_t unwrap(const struct ut_vk_counter *counter, uint64_t raw, int64_t near)
{
    const unsigned unused_bits = 64 - counter->bits;
    const uint64_t ahead = raw - counter->origin_raw - (uint64_t)near;
    return (int64_t)((uint64_t)near + (uint64_t)((int64_t)(ahead << unused_bits) >> unused_bits));
}

/* Only the distance from the origin is scaled: a whole reading would lose digits in a double. */
static uint64_t ticks_to_ns(const struct ut_vk_counter *counter, int64_t ticks)
{
    const double ns = (double)ticks * counter->period_ns + (ticks < 0 ? -0.5 : 0.5);
    return counter->origin_ns + (uint64_t)(int64_t)UT_MAX(UT_MIN(ns, 0x1p62), -0x1p62);
}

static double wrap_ns(const struct ut_vk_counter *counter)
{
    return 2 * (double)(UINT64_C(1) << (counter->bits - 1)) * counter->period_ns;
}

static void start(struct ut_vk_counter *counter, uint64_t raw, uint64_t cpu_ns)
{
    double ns = (double)(raw & UINT64_MAX >> (64 - counter->bits)) * counter->period_ns;
    /* A reading from just before this one may lie across a wrap, and must not become negative. */
    if (counter->bits <= WIDEST_WRAPPING_BITS)
        ns += wrap_ns(counter);
    counter->started = true;
    counter->origin_raw = raw;
    counter->origin_ns = (uint64_t)UT_MIN(ns, 0x1p62);
    counter->anchor_cpu_ns = cpu_ns;
}

uint64_t ut_vk_counter_anchor(struct ut_vk_counter *counter, uint64_t raw, uint64_t after_cpu_ns,
                              uint64_t before_cpu_ns)
{
    /* Somewhat under half a wrap, to leave room for the error of the previous anchor. */
    const double reach_ns = 0.4 * wrap_ns(counter);
    const double half_ns = (double)(before_cpu_ns - after_cpu_ns) / 2;
    const uint64_t cpu_ns = before_cpu_ns - (uint64_t)UT_MIN(half_ns, reach_ns);
    if (!counter->started)
        start(counter, raw, cpu_ns);

    const double elapsed_ns = (double)(int64_t)(cpu_ns - counter->anchor_cpu_ns);
    const int64_t expected = counter->anchor_ticks + (int64_t)(elapsed_ns / counter->period_ns);
    counter->anchor_ticks = unwrap(counter, raw, expected);
    counter->anchor_cpu_ns = cpu_ns;
    return ticks_to_ns(counter, counter->anchor_ticks);
}

uint64_t ut_vk_counter_ns(const struct ut_vk_counter *counter, uint64_t raw)
{
    return ticks_to_ns(counter, unwrap(counter, raw, counter->anchor_ticks));
}
