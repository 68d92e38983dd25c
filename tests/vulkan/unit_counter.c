#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "vulkan/counter.h"

#define SECOND UINT64_C(1000000000)
#define WRAP_36 (UINT64_C(1) << 36)

static uint64_t read_at(struct ut_vk_counter *counter, uint64_t raw, uint64_t cpu_ns)
{
    return ut_vk_counter_anchor(counter, raw, cpu_ns, cpu_ns);
}

static void a_full_counter_keeps_its_own_time(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1, .bits = 64};
    assert_int_equal(read_at(&counter, 5000, SECOND), 5000);
    assert_int_equal(ut_vk_counter_ns(&counter, 5001), 5001);
    assert_int_equal(ut_vk_counter_ns(&counter, 4000), 4000);
}

static void large_readings_keep_single_nanoseconds(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1, .bits = 64};
    const uint64_t origin = read_at(&counter, UINT64_MAX - 1, SECOND);
    assert_int_equal(ut_vk_counter_ns(&counter, UINT64_MAX) - origin, 1);
    assert_int_equal(ut_vk_counter_ns(&counter, 5) - origin, 7);
}

static void readings_on_both_sides_of_a_wrap_are_ordered(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1, .bits = 36};
    const uint64_t end = read_at(&counter, 10, SECOND);
    const uint64_t start = ut_vk_counter_ns(&counter, WRAP_36 - 90);
    assert_true(start < end);
    assert_int_equal(end - start, 100);
}

static void bits_above_the_counter_are_ignored(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1, .bits = 36};
    const uint64_t start = read_at(&counter, 10 + 5 * WRAP_36, SECOND);
    assert_int_equal(ut_vk_counter_ns(&counter, 30 + 9 * WRAP_36) - start, 20);
}

static void an_idle_day_with_drift_loses_no_wrap(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1, .bits = 36};
    const uint64_t day = 86400 * SECOND;
    const uint64_t ticks = day + day / 10000;
    const uint64_t start = read_at(&counter, 0, SECOND);
    assert_int_equal(read_at(&counter, ticks % WRAP_36, SECOND + day) - start, ticks);
}

static void a_fractional_period_is_exact_over_an_hour(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1000 / 19.2, .bits = 36};
    const uint64_t start = read_at(&counter, 0, SECOND);
    const uint64_t ticks = UINT64_C(19200000) * 3600;
    assert_int_equal(read_at(&counter, ticks % WRAP_36, 3601 * SECOND) - start, 3600 * SECOND);
}

static void work_that_is_read_late_keeps_its_wrap(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1, .bits = 36};
    const uint64_t start = read_at(&counter, 0, 0);
    assert_int_equal(ut_vk_counter_anchor(&counter, SECOND, 0, 55 * SECOND) - start, SECOND);
}

static void work_that_starts_late_is_in_the_last_wrap(void **state)
{
    (void)state;
    struct ut_vk_counter counter = {.period_ns = 1, .bits = 36};
    const uint64_t start = read_at(&counter, 0, 0);
    const uint64_t ran = 500 * SECOND;
    assert_int_equal(ut_vk_counter_anchor(&counter, ran % WRAP_36, 0, ran + SECOND) - start, ran);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_counter_keeps_its_own_time),
        cmocka_unit_test(large_readings_keep_single_nanoseconds),
        cmocka_unit_test(readings_on_both_sides_of_a_wrap_are_ordered),
        cmocka_unit_test(bits_above_the_counter_are_ignored),
        cmocka_unit_test(an_idle_day_with_drift_loses_no_wrap),
        cmocka_unit_test(a_fractional_period_is_exact_over_an_hour),
        cmocka_unit_test(work_that_is_read_late_keeps_its_wrap),
        cmocka_unit_test(work_that_starts_late_is_in_the_last_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
