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

#define MS UINT64_C(1000000)

static struct ut_gpu_clock new_clock(uint64_t start_ns)
{
    struct ut_gpu_clock clock;
    ut_gpu_clock_init(&clock, start_ns);
    return clock;
}

static uint64_t place(struct ut_gpu_clock *clock, struct ut_batch_times batch)
{
    struct ut_placement placement;
    assert_true(ut_gpu_clock_place(clock, &batch, &placement));
    return placement.boot_ns;
}

/* The submit time is only that of the flush. */
static struct ut_batch_times flushed(uint64_t first, uint64_t last, uint64_t flush, uint64_t retire)
{
    return (struct ut_batch_times){first, last, flush, retire, 0, false};
}

static struct ut_batch_times submitted(uint64_t first, uint64_t last, uint64_t submit,
                                       uint64_t retire)
{
    return (struct ut_batch_times){first, last, submit, retire, submit, true};
}

/* With random latencies, a clock that drifts by `ppm`, and time zero anywhere. */
static void check_estimate(uint64_t gpu_zero, int64_t ppm)
{
    struct ut_gpu_clock clock = new_clock(0);
    uint64_t now = BOOT_NS, last_end = 0;
    for (uint64_t i = 0; i < 30000; i += 3) {
        uint64_t submit = now, start = submit + 1000 + ut_hash_number(i) % 500000;
        uint64_t duration = ut_hash_number(i + 1) % 5000000;
        now = start + duration + 1000 + ut_hash_number(i + 2) % 500000;
        int64_t elapsed = (int64_t)(start - BOOT_NS);
        uint64_t first = gpu_zero + (uint64_t)(elapsed + elapsed * ppm / 1000000);

        uint64_t placed = place(&clock, submitted(first, first + duration, submit, now));
        assert_in_range(placed, submit, now - duration);
        assert_true(placed >= last_end);
        last_end = placed + duration;
        if (i > 15000 && ppm == 0)
            assert_in_range(placed, start - 3000, start);
    }
    assert_int_equal(clock.faults, 0);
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
    struct ut_gpu_clock clock = new_clock(900);
    assert_int_equal(place(&clock, flushed(10, 5010, 1000, 1100)), 900);
    assert_int_equal(place(&clock, flushed(5020, 5030, 1200, 1300)), 5900);
}

CASE(a_clock_that_restarts_or_stands_still_is_followed)
{
    struct ut_gpu_clock clock = new_clock(0);
    assert_int_equal(place(&clock, flushed(70000, 70010, 1000, 2000)), 1000);
    assert_int_equal(place(&clock, flushed(5, 15, 3000, 4000)), 3000);
    assert_int_equal(place(&clock, flushed(20, 30, 90000, 91000)), 90000);
}

static void calibrate(struct ut_gpu_clock *clock, uint64_t gpu_ns, uint64_t boot_ns)
{
    ut_gpu_clock_calibrate(clock, &(struct ut_clock_sample){gpu_ns, boot_ns, 0});
}

CASE(drift_between_calibrations_is_even)
{
    struct ut_gpu_clock clock = new_clock(0);
    calibrate(&clock, 1000 * MS, BOOT_NS);
    calibrate(&clock, 2000 * MS, BOOT_NS + 1000100000);
    assert_int_equal(place(&clock, submitted(1250 * MS, 1251 * MS, BOOT_NS, BOOT_NS + 1000 * MS)),
                     BOOT_NS + 250025000);
    assert_int_equal(clock.faults, 0);
}

/* The machine sleeps for an hour, which boot time counts and the GPU's clock does not. */
CASE(work_across_a_suspend_is_estimated_and_later_work_is_exact_again)
{
    const uint64_t woken = BOOT_NS + 3600000 * MS;
    struct ut_gpu_clock clock = new_clock(0);
    calibrate(&clock, 100 * MS, BOOT_NS);
    calibrate(&clock, 110 * MS, woken);
    assert_int_equal(place(&clock, submitted(102 * MS, 103 * MS, BOOT_NS + MS, woken)),
                     BOOT_NS + MS);
    assert_true(clock.last.estimated);
    assert_int_equal(place(&clock, submitted(115 * MS, 116 * MS, woken + MS, woken + 9 * MS)),
                     woken + 5 * MS);
    assert_false(clock.last.estimated);
    assert_int_equal(clock.faults, UT_CLOCK_JUMPED);
}

CASE(a_slightly_wrong_calibration_is_clamped_and_a_wrong_one_is_given_up)
{
    struct ut_gpu_clock clock = new_clock(0);
    calibrate(&clock, 100 * MS, BOOT_NS);
    assert_int_equal(
        place(&clock, submitted(101 * MS, 102 * MS, BOOT_NS + 1100000, BOOT_NS + 3 * MS)),
        BOOT_NS + 1100000);
    assert_int_equal(clock.faults, 0);
    assert_int_equal(
        place(&clock, submitted(103 * MS, 104 * MS, BOOT_NS + 5 * MS, BOOT_NS + 7 * MS)),
        BOOT_NS + 5 * MS);
    assert_int_equal(clock.faults, UT_CLOCK_MISCALIBRATED);
    assert_int_equal(clock.misplaced_ns, -2 * MS);
}

/* Every 10 ms, 4 ms of work starts 0.1 ms after its submit and retires 0.1 ms after its end. The
 * clock runs at `speed`, and jumps by `jump_ns` before each tenth batch. */
static struct ut_gpu_clock run_uncalibrated(double speed, uint64_t jump_ns)
{
    struct ut_gpu_clock clock = new_clock(0);
    for (uint64_t i = 0; i < 100; i++) {
        const uint64_t submit = BOOT_NS + i * 10 * MS, retire = submit + 4200000;
        const uint64_t first =
            BOOT_NS + (uint64_t)((double)(i * 10 * MS) * speed) + i / 10 * jump_ns;
        const uint64_t last = first + (uint64_t)(4 * MS * speed);
        assert_in_range(place(&clock, submitted(first, last, submit, retire)), submit,
                        submit + 200000);
        assert_true(clock.last_boot_ns <= retire);
    }
    return clock;
}

CASE(a_fast_clock_is_rescaled_without_calibration)
{
    const double speeds[] = {1.25, 2, 52.083};
    for (size_t i = 0; i < 3; i++) {
        const struct ut_gpu_clock clock = run_uncalibrated(speeds[i], 0);
        assert_int_equal(clock.faults, UT_CLOCK_TOO_LONG | UT_CLOCK_WRONG_RATE);
        assert_true(ut_rates_agree(clock.rate, 1 / speeds[i], 0.001));
    }
}

CASE(a_slow_clock_is_only_named_without_calibration)
{
    const struct ut_gpu_clock clock = run_uncalibrated(0.5, 0);
    assert_int_equal(clock.faults, UT_CLOCK_SLOW);
    assert_true(clock.rate == 1 && ut_rates_agree(clock.slow_rate, 2, 0.001));
}

CASE(jumps_are_not_taken_for_a_wrong_period)
{
    const int64_t jumps_ms[] = {3, 11850, -3, -11850};
    for (size_t i = 0; i < 4; i++) {
        const struct ut_gpu_clock clock = run_uncalibrated(1, (uint64_t)jumps_ms[i] * MS);
        assert_true(clock.rate == 1 && clock.faults == 0);
    }
}

CASE(a_simulated_clock_keeps_its_durations)
{
    struct ut_gpu_clock clock = new_clock(0);
    for (uint64_t i = 0; i < 20; i++) {
        place(&clock,
              flushed(i * 1000 * MS + 1, (i + 1) * 1000 * MS, BOOT_NS + i, BOOT_NS + i + 1));
        assert_true(clock.last.rate == 1 && clock.faults == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_estimate_lies_between_submit_and_retire),
        cmocka_unit_test(order_is_kept_when_the_bounds_disagree),
        cmocka_unit_test(a_clock_that_restarts_or_stands_still_is_followed),
        cmocka_unit_test(drift_between_calibrations_is_even),
        cmocka_unit_test(work_across_a_suspend_is_estimated_and_later_work_is_exact_again),
        cmocka_unit_test(a_slightly_wrong_calibration_is_clamped_and_a_wrong_one_is_given_up),
        cmocka_unit_test(a_fast_clock_is_rescaled_without_calibration),
        cmocka_unit_test(a_slow_clock_is_only_named_without_calibration),
        cmocka_unit_test(jumps_are_not_taken_for_a_wrong_period),
        cmocka_unit_test(a_simulated_clock_keeps_its_durations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
