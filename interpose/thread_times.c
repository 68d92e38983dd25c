#include "interpose/thread_times.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <utrace/cpu.h>

#include "base/clock.h"
#include "base/keep_errno.h"

/* A sample takes five system calls. This interval keeps them well under 1% of the thread's time. */
#define MIN_INTERVAL_NS (2 * UT_NS_PER_MS)

#define MAX_READING_NS (UT_NS_PER_MS / 2)
#define MAX_ATTEMPTS 3

struct times {
    uint64_t process_running_ns, running_ns, runnable_ns;
    bool has_runnable;
};

static atomic_uint render_cores;

/* The file's three numbers are the time on a core, the time waiting for one, and how often the
 * thread was given one. A kernel that does not count them writes zeros. */
static bool read_runnable_ns(uint64_t *runnable_ns)
{
    static atomic_bool is_unavailable;
    if (atomic_load_explicit(&is_unavailable, memory_order_relaxed))
        return false;
    const int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        is_unavailable = errno != EMFILE && errno != ENFILE;
        return false;
    }
    char text[96] = "", *end;
    const ssize_t size = read(fd, text, sizeof(text) - 1);
    close(fd);
    /* The first number is up to a scheduler tick old, so the thread's clock is used instead. */
    (void)strtoull(text, &end, 10);
    *runnable_ns = strtoull(end, &end, 10);
    return size > 0 && strtoull(end, NULL, 10) > 0;
}

/* A thread is often preempted as a system call returns. That wait would precede the sample's time
 * but be missing from its numbers, so a reading that took long is repeated. */
static struct times read_times(uint64_t start_ns)
{
    struct times times = {0};
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        times.process_running_ns = ut_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        times.running_ns = ut_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        times.has_runnable = read_runnable_ns(&times.runnable_ns);
        const uint64_t end_ns = ut_clock_ns(CLOCK_MONOTONIC);
        if (end_ns - start_ns <= MAX_READING_NS)
            break;
        start_ns = end_ns;
    }
    return times;
}

void ut_thread_times_note_software_device(void)
{
    UT_KEEP_ERRNO;
    cpu_set_t cores;
    render_cores =
        sched_getaffinity(getpid(), sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

void ut_thread_times_sample(void)
{
    static _Thread_local uint64_t next_ns;
    if (!u_trace_cpu_enabled())
        return;
    const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
    if (now_ns < next_ns)
        return;
    next_ns = now_ns + MIN_INTERVAL_NS;

    UT_KEEP_ERRNO;
    const struct times times = read_times(now_ns);
    struct u_trace_arg args[5] = {
        U_TRACE_ROLE(THREAD_TIMES),
        U_TRACE_NS("process_running_ns", times.process_running_ns),
        U_TRACE_NS("running_ns", times.running_ns),
    };
    uint32_t count = 3;
    if (times.has_runnable)
        args[count++] = U_TRACE_NS("runnable_ns", times.runnable_ns);
    if (render_cores)

        args[count++] = U_TRACE_UINT("render_cores", render_cores);
    u_trace_instant_args(U_TRACE_GROUP, "thread_times", args, count);
}
