#include "doctor/workload.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

/* A unit of work should be long against the cost of a submit, and a run should take a second. */
#define SHORTEST_UNIT_NS (2 * UT_NS_PER_MS)
#define LONGEST_UNIT_NS (30 * UT_NS_PER_MS)
#define RUN_NS UT_NS_PER_S

enum {
    UNITS_IN_ROUND = 14,
    MIN_ROUNDS = 8,
    SUBMITS_IN_UNIT = 8,
    TRIES = 6,
};

static struct ut_doctor_run *current_run;

void ut_doctor_stop(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_run->problem, sizeof(current_run->problem), format, arguments);
    va_end(arguments);
    _exit(0);
}

size_t ut_doctor_dispatch_count(enum ut_doctor_step step)
{
    if (step == UT_STEP_TINY)
        return UT_DOCTOR_TINY_DISPATCHES;
    return step == UT_STEP_MIXED ? 1 + UT_DOCTOR_LIGHT_DISPATCHES : 1;
}

static uint64_t length_of(struct ut_doctor_submit submit)
{
    return submit.until_ns - submit.from_ns;
}

static uint64_t quickest_ns(const struct ut_doctor_api *api, uint32_t size)
{
    uint64_t quickest = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t ns = length_of(api->dispatch(&size, 1));
        quickest = UT_MIN(quickest, ns);
    }
    return quickest;
}

static void choose_sizes(const struct ut_doctor_api *api, struct ut_doctor_run *run)
{
    uint64_t wanted_ns = SUBMITS_IN_UNIT * quickest_ns(api, 1), unit_ns;
    wanted_ns = UT_MIN(UT_MAX(wanted_ns, SHORTEST_UNIT_NS), LONGEST_UNIT_NS);
    run->unit_size = 16;
    while ((unit_ns = quickest_ns(api, run->unit_size)) < wanted_ns &&
           run->unit_size < UT_DOCTOR_MAX_SIZE / 4)
        run->unit_size *= 2;
    uint64_t rounds = RUN_NS / (UNITS_IN_ROUND * unit_ns + 1);
    run->round_count = (uint32_t)UT_MIN(UT_MAX(rounds, MIN_ROUNDS), UT_DOCTOR_MAX_ROUNDS);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Keeps the reading whose submit was shortest, since its time on the CPU's clock is best known. */
static struct ut_doctor_reading read_clock(const struct ut_doctor_api *api,
                                           struct ut_doctor_run *run)
{
    struct ut_doctor_reading best = {0}, reading;
    for (int i = 0; i < TRIES; i++) {
        reading.submit = api->read_clock(&reading.ticks);
        if (i)
            run->tick_step = common_divisor(
                run->tick_step, ut_doctor_ticks_between(&run->device, best.ticks, reading.ticks));
        if (!i || length_of(reading.submit) < length_of(best.submit))
            best = reading;
    }
    return best;
}

static void run_round(const struct ut_doctor_api *api, struct ut_doctor_run *run, uint32_t round)
{
    for (enum ut_doctor_step step = 0; step < UT_STEP_COUNT; step++) {
        uint32_t sizes[UT_DOCTOR_TINY_DISPATCHES], heavy = 4 * run->unit_size;
        for (size_t i = 0; i < UT_COUNT(sizes); i++)
            sizes[i] = step == UT_STEP_TINY ? 1 : heavy / UT_DOCTOR_LIGHT_DIVISOR;
        if (step != UT_STEP_TINY)
            sizes[0] = step < UT_STEP_QUADRUPLE ? run->unit_size : heavy;
        uint64_t start_ns = ut_boot_ns();
        run->submits[round][step] = api->dispatch(sizes, ut_doctor_dispatch_count(step));
        if (step == UT_STEP_TINY)
            run->tiny_ns[round] = ut_boot_ns() - start_ns;
    }
}

void ut_doctor_work(const struct ut_doctor_api *api, uint32_t index, struct ut_doctor_run *run)
{
    current_run = run;
    const bool is_first = !run->unit_size;
    run->device_count = api->load();
    if (index >= run->device_count)
        ut_doctor_stop("no driver offers a device");
    api->open(index, &run->device);
    if (!run->device.tick_bits)
        ut_doctor_stop("it has no timestamps on a queue that can compute");

    if (is_first) {
        choose_sizes(api, run);
        api->take_results();
    }
    for (uint32_t round = 0, readings = 0; round <= run->round_count; round++) {
        if (is_first && round == readings * run->round_count / (UT_DOCTOR_CLOCK_READINGS - 1))
            run->readings[readings++] = read_clock(api, run);
        if (round < run->round_count)
            run_round(api, run, round);
    }
    run->result_hash = api->take_results();
    api->close();
    run->finished = true;
}
