#include "counter.h"

#include "settings.h"

#define UPTIME_NS 1e11
#define IDLE_TIMEOUT_NS 2000000

static uint64_t epoch_ns, last_active_ns;
static double value_at_epoch_ns;
static double calibration_error_ns;
static bool was_calibrated;
static double jump_after_query_ns; /* waits for the submit's first timestamp */

static double value_ns(uint64_t ns)
{
    return value_at_epoch_ns +
           (double)(int64_t)(ns - epoch_ns) * (1 + setting("FAKE_DRIFT_PPM", 0) * 1e-6);
}

static void set_value(uint64_t ns, double value)
{
    epoch_ns = ns;
    value_at_epoch_ns = value;
}

static uint64_t ticks(double value)
{
    const double period_ns = setting("FAKE_TRUE_PERIOD_NS", setting("FAKE_PERIOD_NS", 1));
    return (uint64_t)(int64_t)(value / period_ns) &
           UINT64_MAX >> (64 - (int)setting("FAKE_BITS", 64));
}

void counter_init(uint64_t now_ns)
{
    set_value(now_ns, UPTIME_NS);
    last_active_ns = now_ns;
    calibration_error_ns = setting("FAKE_CALIBRATION_OFFSET_MS", 0) * 1e6;
}

/* The kernel powers an idle GPU down, and up again for a submit or to read a register. Here that
 * begins with the first calibration: nothing can show a stop before it, and whether there was one
 * would depend on when the tracer's thread got a core. */
static void power_up(uint64_t now_ns)
{
    const uint64_t down_ns = last_active_ns + IDLE_TIMEOUT_NS;
    const bool was_down = was_calibrated && now_ns > down_ns;
    if (was_down && setting_is("FAKE_SUSPEND", "stops"))
        set_value(now_ns, value_ns(down_ns));
    if (was_down && setting_is("FAKE_SUSPEND", "resets"))
        set_value(now_ns, 1000);
    if (now_ns > last_active_ns)
        last_active_ns = now_ns;
}

void counter_begin_submit(unsigned number, uint64_t now_ns)
{
    power_up(now_ns);
    if (number == 1 && getenv("FAKE_WRAP_MS"))
        set_value(now_ns, -setting("FAKE_WRAP_MS", 0) * 1e6);
    if (number == setting("FAKE_RESET_AT", 0))
        set_value(now_ns, 1000);
    if (number != setting("FAKE_JUMP_AT", 0))
        return;
    const double jump_ns = setting("FAKE_JUMP_MS", 0) * 1e6;
    if (setting_is("FAKE_JUMP", "during work"))
        jump_after_query_ns = jump_ns;
    else
        value_at_epoch_ns += jump_ns;
    if (setting_is("FAKE_JUMP", "queries only"))
        calibration_error_ns -= jump_ns;
}

void counter_end_submit(uint64_t end_ns)
{
    last_active_ns = end_ns;
}

uint64_t counter_for_query(uint64_t ns)
{
    const uint64_t result = ticks(value_ns(ns));
    value_at_epoch_ns += jump_after_query_ns;
    jump_after_query_ns = 0;
    return result;
}

uint64_t counter_for_calibration(uint64_t ns)
{
    power_up(ns);
    was_calibrated = true;
    return ticks(value_ns(ns) * setting("FAKE_CALIBRATION_SCALE", 1) + calibration_error_ns);
}
