#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/hash.h"
#include "gpu/gpu_clock.h"

#define CASE(name) static void name(__attribute__((unused)) void **state)
#define BOOT_NS UINT64_C(5000000000000)

static uint64_t place(struct ut_gpu_clock *clock, struct ut_batch_times batch)
{
    return batch.first_gpu_ns + (uint64_t)ut_gpu_clock_place(clock, &batch);
}

/* With random latencies, a clock that drifts by `ppm`, and time zero anywhere. */
static void check_estimate(uint64_t gpu_zero, int64_t ppm)
{
    struct ut_gpu_clock clock = {0};
    uint64_t now = BOOT_NS, last_end = 0;
    for (uint64_t i = 0; i < 30000; i += 3) {
        uint64_t submit = now, start = submit + 1000 + ut_hash_number(i) % 500000;
        uint64_t duration = ut_hash_number(i + 1) % 5000000;
        now = start + duration + 1000 + ut_hash_number(i + 2) % 500000;
        int64_t elapsed = (int64_t)(start - BOOT_NS);
        uint64_t first = gpu_zero + (uint64_t)(elapsed + elapsed * ppm / 1000000);

        uint64_t placed =
            place(&clock, (struct ut_batch_times){first, first + duration, submit, now});
        assert_in_range(placed, submit, now - duration);
        assert_true(placed >= last_end);
        last_end = placed + duration;
        if (i > 15000 && ppm == 0)
            assert_in_range(placed, start - 3000, start);
    }
}

CASE(an_estimate_lies_between_submit_and_retire)
{
    const uint64_t zeros[] = {1, BOOT_NS, UINT64_C(1) << 63};
    for (size_t i = 0; i < 3; i++) {
        check_estimate(zeros[i], 0);
        check_estimate(zeros[i], 100);
        check_estimate(zeros[i], -100);
    }
}

CASE(order_is_kept_when_the_bounds_disagree)
{
    struct ut_gpu_clock clock = {.start_ns = 900};
    assert_int_equal(place(&clock, (struct ut_batch_times){10, 5010, 1000, 1100}), 900);
    assert_int_equal(place(&clock, (struct ut_batch_times){5020, 5030, 1200, 1300}), 5900);
}

CASE(a_clock_that_restarts_or_stands_still_is_followed)
{
    struct ut_gpu_clock clock = {0};
    assert_int_equal(place(&clock, (struct ut_batch_times){70000, 70010, 1000, 2000}), 1000);
    assert_int_equal(place(&clock, (struct ut_batch_times){5, 15, 3000, 4000}), 3000);
    assert_int_equal(place(&clock, (struct ut_batch_times){20, 30, 90000, 91000}), 90000);
}

static void calibrate(struct ut_gpu_clock *clock, uint64_t gpu_ns, uint64_t boot_ns)
{
    ut_gpu_clock_calibrate(clock, &(struct u_trace_calibration){gpu_ns, boot_ns, CLOCK_BOOTTIME});
}

CASE(drift_between_calibrations_is_even_and_a_jump_is_not_spread)
{
    struct ut_gpu_clock clock = {0};
    calibrate(&clock, 1000000000, BOOT_NS);
    calibrate(&clock, 2000000000, BOOT_NS + 1000100000);
    assert_int_equal(place(&clock, (struct ut_batch_times){1250000000, 1250000001, 0, 0}),
                     BOOT_NS + 250025000);
    calibrate(&clock, 3000000000, 2 * BOOT_NS);
    assert_int_equal(place(&clock, (struct ut_batch_times){2999999000, 2999999001, 0, 0}),
                     2 * BOOT_NS - 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_estimate_lies_between_submit_and_retire),
        cmocka_unit_test(order_is_kept_when_the_bounds_disagree),
        cmocka_unit_test(a_clock_that_restarts_or_stands_still_is_followed),
        cmocka_unit_test(drift_between_calibrations_is_even_and_a_jump_is_not_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
