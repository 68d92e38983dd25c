/* The work that `utrace doctor` gives a device. It runs twice, each time in a process of its own:
 * first untraced, then the same again under `utrace record`. */
#pragma once

#include "base/macros.h"
#include "doctor/api.h"

enum {
    UT_DOCTOR_MAX_ROUNDS = 32,
    UT_DOCTOR_CLOCK_READINGS = 5,
    UT_DOCTOR_LIGHT_DISPATCHES = 3,
    UT_DOCTOR_LIGHT_DIVISOR = 50,
    UT_DOCTOR_TINY_DISPATCHES = 64,
};

/* The submits of one round, in order. */
enum ut_doctor_step {
    UT_STEP_SINGLE,        /* one dispatch of the unit size; this and the next three are alike */
    UT_STEP_QUADRUPLE = 4, /* one of four times that size */
    UT_STEP_MIXED,         /* the same, and then light ones with a fiftieth of its work each */
    UT_STEP_TINY,          /* many of the smallest size, whose cost is mostly the commands' own */
    UT_STEP_COUNT,
};

struct ut_doctor_reading {
    struct ut_doctor_submit submit;
    uint64_t ticks;
};

/* The two processes share this through a file. */
struct ut_doctor_run {
    /* The untraced run is given 0 for these, and chooses them for both. */
    uint32_t unit_size, round_count;

    char problem[512]; /* why the run stopped early, if it knows */
    bool finished;
    uint32_t device_count;
    struct ut_doctor_device device;
    uint64_t result_hash;
    struct ut_doctor_submit submits[UT_DOCTOR_MAX_ROUNDS][UT_STEP_COUNT];
    uint64_t tiny_ns[UT_DOCTOR_MAX_ROUNDS]; /* to record, submit and wait for UT_STEP_TINY */

    /* These come from the untraced run only. */
    struct ut_doctor_reading readings[UT_DOCTOR_CLOCK_READINGS];
    uint64_t tick_step; /* all differences between its timestamps are multiples of this */
};

size_t ut_doctor_dispatch_count(enum ut_doctor_step step);

/* Fills in `run`, for the device with this index. */
void ut_doctor_work(const struct ut_doctor_api *api, uint32_t index, struct ut_doctor_run *run);

/* Puts the reason into the current run's `problem`, and ends the process. */
_Noreturn void ut_doctor_stop(const char *format, ...) UT_PRINTF(1, 2);

/* The ticks from one reading to a later one, on a counter that may have wrapped once. */
static inline uint64_t ut_doctor_ticks_between(const struct ut_doctor_device *device,
                                               uint64_t earlier, uint64_t later)
{
    return (later - earlier) &
           (device->tick_bits < 64 ? (UINT64_C(1) << device->tick_bits) - 1 : UINT64_MAX);
}
