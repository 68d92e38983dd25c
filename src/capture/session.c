#include "capture/session.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include <utrace/capture.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "base/settings.h"
#include "capture/buffer.h"
#include "capture/drain.h"
#include "capture/gpu_events.h"
#include "capture/recorder_link.h"
#include "capture/state.h"
#include "capture/writer.h"
#include "perfetto/file.h"
#include "perfetto/producer.h"
#include "sinks/gpuvis.h"
#include "sinks/sysprof.h"

static struct {
    pthread_mutex_t lock;
    atomic_bool started, takes_cpu, takes_gpu;
    bool has_recorder, exited;
    bool is_fork; /* of a process that had started: the fields below say what to carry on */
    bool connects;
    char file_pattern[PATH_MAX]; /* empty where no file is being recorded */
    struct ut_output *output;
    struct ut_sink *file, *sysprof;
    void (*gpu_listener)(bool wanted);
    void (*_Atomic settle_gpu)(void);
} session = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Set while this thread holds the lock. What we call may be traced itself, an allocator for one,
 * and a signal handler may call exit(). */
static U_TRACE_THREAD_LOCAL_ bool inside;

struct guard {
    int kept_errno, cancel_state;
};

static struct guard enter(void)
{
    struct guard guard = {.kept_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    inside = true;
    pthread_mutex_lock(&session.lock);
    return guard;
}

static void leave(const struct guard *guard)
{
    pthread_mutex_unlock(&session.lock);
    inside = false;
    pthread_setcancelstate(guard->cancel_state, NULL);
    errno = guard->kept_errno;
}

#define LOCK_SESSION const struct guard guard __attribute__((cleanup(leave), unused)) = enter()

/* Tells both kinds of event source what is wanted of them now. */
static void publish(void)
{
    unsigned domains = session.has_recorder ? UT_DOMAIN_ALL : ut_drain_domains();
    bool cpu = domains & UT_DOMAIN_CPU, gpu = domains & UT_DOMAIN_GPU;
    session.takes_cpu = cpu;
    ut_writer_allow_inline(cpu && ut_buffer()->header->counter != UT_COUNTER_BOOT_NS &&
                           !ut_gpuvis_is_open());
    ut_state_set(cpu || ut_gpuvis_is_open());
    if (atomic_exchange(&session.takes_gpu, gpu) != gpu && session.gpu_listener && !session.exited)
        session.gpu_listener(gpu);
}

static int need_buffer(void)
{
    int error = ut_buffer() ? 0 : ut_buffer_create(-1, ut_settings()->buffer_size);
    if (error)
        UT_LOG_ONCE("cannot trace: no memory for the buffer: %s", strerror(-error));
    return error;
}

static int attach(struct ut_sink *sink, unsigned domains)
{
    int error = session.exited ? -ESHUTDOWN : need_buffer();
    return error ? error : ut_drain_attach(sink, domains);
}

/* Takes the sink, and returns it or NULL. */
static struct ut_sink *attach_own(struct ut_sink *sink)
{
    if (!sink || attach(sink, UT_DOMAIN_ALL) == 0)
        return sink;
    sink->close(sink, UT_LEAVE_OPEN);
    return NULL;
}

static int close_own(struct ut_sink **own, bool end_scopes)
{
    struct ut_sink *sink = *own;
    *own = NULL;
    if (!sink)
        return 0;
    ut_drain_detach(sink);
    return sink->close(sink, end_scopes ? ut_boot_ns() : UT_LEAVE_OPEN);
}

static int open_file(unsigned flags)
{
    struct ut_output *output = ut_output_open_with(session.file_pattern, 0, flags);
    int error = output ? -ENOMEM : -errno;
    struct ut_sink *file = output ? ut_perfetto_file_create(output) : NULL;
    if (output && !file)
        ut_log("cannot write %s: out of memory", session.file_pattern);
    session.file = attach_own(file);
    if (!session.file) {
        session.file_pattern[0] = '\0';
        return error;
    }
    session.output = output;
    return 0;
}

static void settle_gpu(void)
{
    UT_KEEP_ERRNO;
    ut_session_start();
    void (*settle)(void) = session.settle_gpu;
    if (settle && session.takes_gpu)
        settle();
}

static int host_attach(struct ut_sink *sink, unsigned domains)
{
    LOCK_SESSION;
    int error = attach(sink, domains);
    publish();
    return error;
}

static void host_flush(void)
{
    settle_gpu();
    LOCK_SESSION;
    ut_drain_flush();
}

static void host_detach(struct ut_sink *sink)
{
    settle_gpu();
    LOCK_SESSION;
    ut_drain_detach(sink);
    publish();
}

static void connect_to_daemon(const char *suffix)
{
    static const struct ut_sink_host host = {host_attach, host_flush, host_detach};
    session.connects = true;
    int error = session.exited ? 0 : ut_producer_start(&host, suffix);
    if (error)
        UT_LOG_ONCE("cannot connect to Perfetto's daemon: %s", strerror(-error));
}

static void start_outputs(void)
{
    const struct ut_settings *settings = ut_settings();
    if (settings->recorder_name)
        session.has_recorder =
            ut_recorder_join(settings->recorder_name, settings->buffer_size) == 0;
    if (settings->pftrace_path && !session.is_fork)
        snprintf(session.file_pattern, sizeof(session.file_pattern), "%s", settings->pftrace_path);
    if (session.file_pattern[0])
        open_file(session.is_fork ? UT_OUTPUT_BESIDE : 0);
    session.sysprof = attach_own(ut_sysprof_sink_create());
    if (settings->words & UT_WORD_GPUVIS)
        ut_gpuvis_open();
    if (session.connects || (settings->words & UT_WORD_PERFETTO))
        connect_to_daemon(NULL);
}

void ut_session_start(void)
{
    if (UT_LIKELY(session.started) || inside)
        return;
    LOCK_SESSION;
    if (session.started)
        return;
    if (!session.exited)
        start_outputs();
    publish();
    session.started = true;
}

bool ut_session_takes_cpu(void)
{
    return session.takes_cpu;
}

const struct ut_region *ut_session_buffer(void)
{
    ut_session_start();
    if (!ut_buffer() && !inside) {
        LOCK_SESSION;
        need_buffer();
    }
    return ut_buffer();
}

void ut_session_start_gpuvis(void)
{
    ut_session_start();
    LOCK_SESSION;
    ut_gpuvis_open();
    publish();
}

void ut_capture_watch_gpu(void (*changed)(bool wanted), void (*settle)(void))
{
    ut_session_start();
    LOCK_SESSION;
    session.gpu_listener = changed;
    session.settle_gpu = settle;
    changed(session.takes_gpu);
}

void ut_capture_connect(const char *suffix)
{
    ut_session_start();
    LOCK_SESSION;
    connect_to_daemon(suffix);
}

void ut_capture_write(const struct ut_event *event)
{
    ut_session_start();
    /* The drain keeps a queue's track through all recordings, so it always has to hear of its end.
     */
    if (session.takes_gpu || (event->type == UT_EVENT_TRACK_END && ut_buffer()))
        ut_writer_put_event(event);
}

void ut_capture_count_dropped(uint64_t count)
{
    UT_KEEP_ERRNO;
    ut_session_start();
    if (session.takes_gpu)
        ut_buffer_count_dropped(count);
    else
        UT_LOG_ONCE(
            "GPU events are being dropped (UTRACE_BUFFER_MB=%zu is the room for those that wait)",
            ut_settings()->buffer_size >> 20);
}

int u_trace_capture_start(const char *path)
{
    ut_session_start();
    LOCK_SESSION;
    if (session.file) {
        ut_log("cannot start a capture: %s is being recorded", ut_output_path(session.output));
        return -EBUSY;
    }
    if (!path || !*path || strlen(path) >= sizeof(session.file_pattern)) {
        ut_log("cannot start a capture: its file name is empty or too long");
        return -EINVAL;
    }
    snprintf(session.file_pattern, sizeof(session.file_pattern), "%s", path);
    int error = open_file(0);
    publish();
    return error;
}

int u_trace_capture_flush(void)
{
    settle_gpu();
    LOCK_SESSION;
    return ut_drain_flush();
}

int u_trace_capture_stop(void)
{
    settle_gpu();
    LOCK_SESSION;
    session.file_pattern[0] = '\0';
    session.output = NULL;
    int error = close_own(&session.file, true);
    publish();
    return error;
}

void u_trace_capture_connect(void)
{
    ut_capture_connect(NULL);
}

void u_trace_capture_snapshot(void)
{
    ut_session_start();
    if (ut_buffer())
        atomic_fetch_add(&ut_buffer()->header->snapshot_requests, 1);
}

/* Most children exec at once, so nothing is opened until the child's first event. No lock is taken
 * before the fork, which must not wait for a disk: whatever other threads were using is abandoned
 * instead. */
static void after_fork_in_child(void)
{
    UT_KEEP_ERRNO;
    pthread_mutex_init(&session.lock, NULL);
    if (session.output)
        ut_output_forget(session.output);
    session.output = NULL;
    session.file = session.sysprof = NULL;
    session.is_fork |= session.started;
    session.started = session.takes_cpu = session.has_recorder = false;
    ut_state_forget();
    ut_writer_forget();
    ut_buffer_forget();
    ut_drain_forget();
    ut_producer_forget();
    ut_gpuvis_after_fork();
}

/* 101 is the outermost priority: the program's own constructors and destructors all run in between.
 */
__attribute__((constructor(101))) static void on_load(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    if (inside)
        return;
    ut_producer_stop();
    LOCK_SESSION;
    session.exited = true;
    if (ut_buffer())
        atomic_store(&ut_buffer()->header->said_goodbye, true);
    ut_writer_unhook();
    ut_drain_stop_thread();
    session.output = NULL;
    close_own(&session.file, false);
    close_own(&session.sysprof, false);
    publish();
}
