#include "capture/control.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "base/thread.h"
#include "capture/buffer.h"
#include "capture/session_lock.h"
#include "capture/switch_table.h"

static struct {
    _Atomic enum ut_recorder_phase phase;
    atomic_bool is_running, is_stopping;
    pthread_t thread;
    void (*changed)(void);
} control = {.phase = UT_IN_PERIOD};

static enum ut_recorder_phase phase_at(uint64_t time_ns)
{
    const struct ut_settings *settings = ut_settings();
    if (time_ns < settings->recorder_from_ns)
        return UT_BEFORE_PERIOD;
    return time_ns < settings->recorder_until_ns ? UT_IN_PERIOD : UT_AFTER_PERIOD;
}

/* Returns how long it is until the next change of phase. */
static uint64_t update(void)
{
    UT_LOCK_SESSION;
    const uint64_t now_ns = ut_boot_ns();
    const enum ut_recorder_phase phase = phase_at(now_ns);
    ut_switch_table_apply_requests();
    if (atomic_exchange(&control.phase, phase) != phase)
        control.changed();
    const struct ut_settings *settings = ut_settings();
    if (phase == UT_BEFORE_PERIOD)
        return settings->recorder_from_ns - now_ns;
    return phase == UT_IN_PERIOD && settings->recorder_until_ns != UT_FOREVER
               ? settings->recorder_until_ns - now_ns
               : UT_FOREVER;
}

static void *follow_recorder(void *unused)
{
    atomic_uint *requests = &ut_buffer()->header->control_requests;
    while (control.phase != UT_AFTER_PERIOD) {
        /* Read first, so that a request which comes during the update ends the wait at once. */
        const unsigned seen = atomic_load(requests);
        if (control.is_stopping)
            break;
        const uint64_t wait_ns = update();
        if (control.phase != UT_AFTER_PERIOD)
            ut_futex_wait_shared(requests, seen, wait_ns);
    }
    return unused;
}

void ut_control_start(void (*changed)(void))
{
    if (!ut_settings()->recorder_until_ns)
        return;
    control.changed = changed;
    control.phase = phase_at(ut_boot_ns());
    if (control.phase == UT_AFTER_PERIOD)
        return;
    const int error = ut_thread_start(&control.thread, "utrace-control", follow_recorder, NULL);
    control.is_running = !error;
    if (error) {
        /* The recorder leaves out what lies outside its period. */
        control.phase = UT_IN_PERIOD;
        ut_log("cannot start a thread, so this process is traced all the time and its tracepoints "
               "cannot be switched: %s",
               strerror(-error));
    } else {
        ut_switch_table_create();
    }
}

enum ut_recorder_phase ut_control_phase(void)
{
    return control.phase;
}

void ut_control_stop(void)
{
    if (!atomic_exchange(&control.is_running, false))
        return;
    control.is_stopping = true;
    ut_region_wake_control(ut_buffer());
    pthread_join(control.thread, NULL);
}

void ut_control_after_fork(void)
{
    control.is_running = control.is_stopping = false;
    control.phase = UT_IN_PERIOD;
    ut_switch_table_after_fork();
}
