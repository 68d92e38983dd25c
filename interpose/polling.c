#include "interpose/polling.h"

#include <stdio.h>
#include <unistd.h>

#include <utrace/cpu.h>

#include "base/clock.h"
#include "base/keep_errno.h"

/* More CPU time than this between two polls is real work. Spin loops pause for less. */
#define MAX_SPIN_NS (UT_NS_PER_MS / 5)

/* After a longer sleep, a successful poll says little about when the GPU finished. */
#define MAX_FINAL_SLEEP_NS (2 * UT_NS_PER_MS)

/* A long wait is written in pieces, so that it is in the trace even if it never ends. */
#define MAX_SLICE_NS UT_NS_PER_S

static _Thread_local struct {
    const char *command;           /* NULL while there is no run */
    uint64_t first_object, object; /* of the first and the last failed poll */
    bool is_wait;                  /* asking about each of several objects once is not waiting */
    uint64_t polls, first_ns, last_ns;
    /* The wall clock less the thread's CPU clock, when that was last read. While the thread spins
     * the two advance together, so the CPU clock, a system call, is read only after a pause. */
    uint64_t off_cpu_ns;
    uint64_t track;
} run;

static void write_slice(void)
{
    UT_KEEP_ERRNO;
    const pid_t tid = gettid();
    if (!run.track) {
        char name[48];
        (void)snprintf(name, sizeof(name), "Polling, thread %d", tid);
        run.track = u_trace_new_track(name);
    }
    U_TRACE_TIMESTAMP_BEGIN_WITH(
        (U_TRACE_ROLE(POLL_GPU), U_TRACE_UINT("polls", run.polls), U_TRACE_INT("tid", tid)),
        run.command, run.track, 0, CLOCK_MONOTONIC, run.first_ns);
    U_TRACE_TIMESTAMP_END(run.command, run.track, CLOCK_MONOTONIC, run.last_ns);
}

void ut_polling_stop(void)
{
    if (run.command && run.is_wait)
        write_slice();
    run.command = NULL;
}

static bool has_worked_since_last_poll(uint64_t now_ns)
{
    if (now_ns - run.last_ns <= MAX_SPIN_NS)
        return false;
    const uint64_t cpu_at_last_poll_ns = run.last_ns - run.off_cpu_ns;
    const uint64_t cpu_ns = ut_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    run.off_cpu_ns = now_ns - cpu_ns;
    return (int64_t)(cpu_ns - cpu_at_last_poll_ns) > MAX_SPIN_NS;
}

static void start_run(const char *command, uint64_t object, uint64_t first_ns, uint64_t now_ns)
{
    run.command = command;
    run.first_object = object;
    run.is_wait = false;
    run.polls = 1;
    run.first_ns = first_ns;
    run.last_ns = now_ns;
    run.off_cpu_ns = now_ns - ut_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void ut_polling_note(const char *command, uint64_t object, bool is_finished)
{
    /* A loop may poll several objects, of which some have long been finished. */
    if (!u_trace_cpu_enabled() || (is_finished && (!run.command || object != run.object)))
        return;

    const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
    const bool continues = run.command && !has_worked_since_last_poll(now_ns) &&
                           (!is_finished || now_ns - run.last_ns <= MAX_FINAL_SLEEP_NS);
    if (continues) {
        run.polls++;
        run.is_wait |= object == run.object || object == run.first_object;
        run.last_ns = now_ns;
    }
    if (!continues || is_finished || now_ns - run.first_ns > MAX_SLICE_NS)
        ut_polling_stop();
    if (is_finished)
        return;

    run.object = object;
    if (!run.command)
        start_run(command, object, now_ns, now_ns);
}

void ut_polling_note_timed(const char *command, uint64_t object, bool is_finished,
                           uint64_t start_ns)
{
    const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
    if (!u_trace_cpu_enabled() || now_ns - start_ns <= MAX_SPIN_NS) {
        ut_polling_note(command, object, is_finished);
        return;
    }
    if (run.command && !has_worked_since_last_poll(now_ns)) {
        run.polls++;
        run.last_ns = now_ns;
    } else {
        ut_polling_stop();
        start_run(command, object, start_ns, now_ns);
    }
    run.object = object;
    run.is_wait = true;
    if (is_finished || now_ns - run.first_ns > MAX_SLICE_NS)
        ut_polling_stop();
}
