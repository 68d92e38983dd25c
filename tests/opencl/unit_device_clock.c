/* test-sources: opencl/device_clock.c */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "opencl/device_clock.h"

#define CASE(name) static void name(__attribute__((unused)) void **state)

enum {
    CALL_NS = 4000,
    DELAY_NS = 50000,
    DURATION_NS = 200000,
    PERIOD_NS = 1000000,
    COMMANDS = 20000,
};

/* The largest error of a start, for a device clock that begins at `origin_ns` and drifts. */
static int64_t worst_error_ns(uint64_t origin_ns, double drift, bool stamps_queued)
{
    struct ut_cl_device_clock clock = {0};
    int64_t worst_ns = 0;
    for (uint64_t now_ns = PERIOD_NS; now_ns < (uint64_t)COMMANDS * PERIOD_NS;
         now_ns += PERIOD_NS) {
        const uint64_t device_ns = origin_ns + (uint64_t)((double)now_ns * (1 + drift));
        const struct ut_cl_profile profile = {stamps_queued ? device_ns + CALL_NS / 2 : 0,
                                              device_ns + DELAY_NS,
                                              device_ns + DELAY_NS + DURATION_NS};
        const struct ut_cl_observed observed = {now_ns, now_ns + CALL_NS, now_ns + PERIOD_NS};
        assert_false(ut_cl_times_are_made_up(&clock, &profile, &observed));
        int64_t error_ns =
            (int64_t)(ut_cl_device_clock_place(&clock, &profile, &observed) - now_ns - DELAY_NS);
        error_ns = error_ns < 0 ? -error_ns : error_ns;
        worst_ns = error_ns > worst_ns ? error_ns : worst_ns;
    }
    return worst_ns;
}

CASE(a_drifting_clock_is_followed_to_within_the_enqueue_call)
{
    assert_in_range(worst_error_ns(0, 100e-6, true), 0, CALL_NS);
    assert_in_range(worst_error_ns(UINT64_C(1) << 63, -100e-6, true), 0, CALL_NS);
}

CASE(without_a_queued_time_work_starts_with_its_enqueue_call)
{
    assert_int_equal(worst_error_ns(12345678, 0, false), DELAY_NS);
}

CASE(a_correction_makes_no_overlap)
{
    struct ut_cl_device_clock clock = {0};
    const uint64_t first_ns =
        ut_cl_device_clock_place(&clock, &(struct ut_cl_profile){10000, 20000, 30000},
                                 &(struct ut_cl_observed){500, 600, 1e6});
    const uint64_t second_ns =
        ut_cl_device_clock_place(&clock, &(struct ut_cl_profile){11000, 30000, 40000},
                                 &(struct ut_cl_observed){700, 800, 1e6});
    assert_int_equal(second_ns, first_ns + 10000);
}

CASE(an_end_before_its_start_is_made_up)
{
    assert_true(ut_cl_times_are_made_up(&(struct ut_cl_device_clock){0},
                                        &(struct ut_cl_profile){1e6, 3e6, 2e6},
                                        &(struct ut_cl_observed){1, 2, 3}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drifting_clock_is_followed_to_within_the_enqueue_call),
        cmocka_unit_test(without_a_queued_time_work_starts_with_its_enqueue_call),
        cmocka_unit_test(a_correction_makes_no_overlap),
        cmocka_unit_test(an_end_before_its_start_is_made_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
