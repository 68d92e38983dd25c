#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/hash.h"
#include "capture/ticks.h"

#define STEP_NS (10 * UT_NS_PER_MS)
#define TICKS_PER_STEP UINT64_C(26000000)

static void assert_near(uint64_t got, uint64_t wanted, uint64_t tolerance)
{
    assert_in_range(got, wanted - tolerance, wanted + tolerance);
}

/* The clock is slewed by up to 500 ppm, its reads jitter, and the stamps wrap on the way. */
static void an_hour_stays_within_10_us(void **state)
{
    (void)state;
    static struct ut_tick_map map;
    uint64_t ticks = (UINT64_C(1) << 56) - 1000 * TICKS_PER_STEP, ns = UT_NS_PER_S;
    ut_tick_map_add(&map, ticks << 8, ns);
    for (uint64_t step = 0; step < 3600 * UT_NS_PER_S / STEP_NS; step++) {
        uint64_t ppm = ut_hash_number(step / 1000) % 1000;
        uint64_t length = STEP_NS - STEP_NS / 2000 + STEP_NS * ppm / 1000000;
        ut_tick_map_add(&map, (ticks + TICKS_PER_STEP) << 8,
                        ns + length + ut_hash_number(step) % 100);
        assert_near(ut_tick_map_convert(&map, (ticks + TICKS_PER_STEP / 4) << 8), ns + length / 4,
                    200);
        assert_near(ut_tick_map_convert(&map, (ticks + TICKS_PER_STEP * 3 / 2) << 8),
                    ns + length * 3 / 2, 10000);
        ticks += TICKS_PER_STEP;
        ns += length;
    }
}

static void a_backlog_uses_the_rate_of_its_time(void **state)
{
    (void)state;
    static struct ut_tick_map map;
    ut_tick_map_add(&map, 1000 << 8, 50000);
    ut_tick_map_add(&map, 2000 << 8, 51000);
    ut_tick_map_add(&map, 3000 << 8, 52100);
    assert_near(ut_tick_map_convert(&map, 1500 << 8), 50500, 1);
    assert_near(ut_tick_map_convert(&map, 2500 << 8), 51550, 1);
    assert_near(ut_tick_map_convert(&map, 500 << 8), 49500, 1);
    assert_near(ut_tick_map_convert(&map, 4000 << 8), 53200, 1);
}

static void a_suspend_does_not_stretch_scopes(void **state)
{
    (void)state;
    static struct ut_tick_map map;
    ut_tick_map_add(&map, 1000 << 8, 50000);
    ut_tick_map_add(&map, 2000 << 8, 51000);
    ut_tick_map_add(&map, 3000 << 8, 9000000);
    assert_near(ut_tick_map_convert(&map, 2900 << 8), 8999900, 1);
    assert_near(ut_tick_map_convert(&map, 1500 << 8), 50500, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_hour_stays_within_10_us),
        cmocka_unit_test(a_backlog_uses_the_rate_of_its_time),
        cmocka_unit_test(a_suspend_does_not_stretch_scopes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
