#include "capture/session.h"

#include <utrace/capture.h>

#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/log.h"
#include "base/settings.h"
#include "capture/buffer.h"
#include "capture/control.h"
#include "capture/destinations.h"
#include "capture/drain.h"
#include "capture/gpu_events.h"
#include "capture/session_lock.h"
#include "capture/state.h"
#include "capture/switch_table.h"
#include "capture/switches.h"
#include "capture/thread_chunk.h"
#include "capture/writer.h"
#include "perfetto/producer.h"
#include "sinks/gpuvis.h"

static struct {
    atomic_bool started, takes_cpu, takes_gpu;
    bool was_delayed;
    void (*gpu_listener)(bool wanted);
    void (*_Atomic wait_for_gpu)(void);
} session;

/* Switches CPU and GPU events on or off, according to what the destinations want now. */
static void update_enabled_domains(void)
{
    unsigned domains = ut_destinations_domains();
    bool cpu = domains & UT_DOMAIN_CPU, gpu = domains & UT_DOMAIN_GPU;
    session.takes_cpu = cpu;
    /* The inline path can only read the CPU's counter, and writes no gpuvis markers. */
    ut_thread_chunk_allow_inline(cpu && ut_buffer()->header->counter != UT_TICKS_BOOT_NS &&
                                 !ut_gpuvis_takes_scopes());
    ut_state_set(cpu || ut_gpuvis_takes_scopes());

    const bool has_changed =
        gpu != session.takes_gpu || ut_capture_is_delayed() != session.was_delayed;
    session.was_delayed = ut_capture_is_delayed();
    session.takes_gpu = gpu;
    /* At exit the contexts may be gone, so they are not told. */
    if (has_changed && session.gpu_listener && !ut_destinations_are_closed())
        session.gpu_listener(gpu);
}

/* Lets GPU work that has finished reach the buffer, before a flush or the end of a recording. */
static void wait_for_gpu(void)
{
    UT_KEEP_ERRNO;
    ut_session_start();
    void (*wait)(void) = session.wait_for_gpu;
    if (wait && session.takes_gpu)
        wait();
}

/* Perfetto's daemon starts and stops its recordings through these three. */
static int host_attach(struct ut_sink *sink, unsigned domains)
{
    UT_LOCK_SESSION;
    int error = ut_destinations_attach(sink, domains);
    update_enabled_domains();
    return error;
}

static void host_flush(void)
{
    wait_for_gpu();
    UT_LOCK_SESSION;
    ut_drain_flush();
}

static void host_detach(struct ut_sink *sink)
{
    wait_for_gpu();
    UT_LOCK_SESSION;
    ut_drain_detach(sink);
    update_enabled_domains();
}

static const struct ut_sink_host host = {host_attach, host_flush, host_detach};

void ut_session_start(void)
{
    if (UT_LIKELY(session.started) || ut_session_lock_is_held())
        return;
    UT_LOCK_SESSION;
    if (session.started)
        return;
    ut_destinations_open(&host);
    if (ut_destinations_have_recorder() && !ut_destinations_are_closed())
        ut_control_start(update_enabled_domains);
    update_enabled_domains();
    session.started = true;
}

bool ut_session_takes_cpu(void)
{
    return session.takes_cpu;
}

const struct ut_region *ut_session_buffer(void)
{
    ut_session_start();
    if (!ut_buffer() && !ut_session_lock_is_held()) {
        UT_LOCK_SESSION;
        ut_destinations_ensure_buffer();
    }
    return ut_buffer();
}

void ut_session_start_gpuvis(void)
{
    ut_session_start();
    UT_LOCK_SESSION;
    ut_gpuvis_take_scopes();
    update_enabled_domains();
}

void ut_switch_offer(const char *name, const char *description, uint64_t *enabled, uint64_t bit)
{
    ut_session_start();
    UT_LOCK_SESSION;
    ut_switch_table_add(name, description, enabled, bit);
}

void ut_capture_watch_gpu(void (*changed)(bool wanted), void (*wait)(void))
{
    ut_session_start();
    UT_LOCK_SESSION;
    session.gpu_listener = changed;
    session.wait_for_gpu = wait;
    changed(session.takes_gpu);
}

bool ut_capture_is_delayed(void)
{
    return ut_control_phase() == UT_BEFORE_PERIOD;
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
            "GPU events are being dropped because too many wait; raise UTRACE_BUFFER_MB (now %zu)",
            ut_settings()->buffer_size >> 20);
}

int u_trace_capture_start(const char *path)
{
    ut_session_start();
    UT_LOCK_SESSION;
    int error = ut_destinations_start_file(path);
    update_enabled_domains();
    return error;
}

int u_trace_capture_flush(void)
{
    wait_for_gpu();
    UT_LOCK_SESSION;
    return ut_drain_flush();
}

int u_trace_capture_stop(void)
{
    wait_for_gpu();
    UT_LOCK_SESSION;
    int error = ut_destinations_stop_file();
    update_enabled_domains();
    return error;
}

void u_trace_capture_connect(void)
{
    ut_session_start();
    UT_LOCK_SESSION;
    ut_destinations_connect(&host);
}

void u_trace_capture_snapshot(void)
{
    ut_session_start();
    if (ut_buffer())
        atomic_fetch_add(&ut_buffer()->header->snapshot_requests, 1);
}

/* Most children exec at once, so nothing is opened until the child's first event. The capture takes
 * no lock before a fork, because its locks are held while writing to a disk. The child instead
 * abandons everything that other threads may have been using. */
static void after_fork_in_child(void)
{
    /* `takes_gpu` stays what the listener was last told, so that it hears only of a change. */
    session.started = session.takes_cpu = false;
    ut_session_lock_after_fork();
    ut_state_after_fork();
    ut_writer_after_fork();
    ut_buffer_after_fork();
    ut_destinations_after_fork();
    ut_control_after_fork();
}

static void finish_exit(void)
{
    /* A signal handler has called exit() inside the library. Closing would deadlock. */
    if (ut_session_lock_is_held())
        return;
    ut_producer_stop();
    ut_control_stop();
    UT_LOCK_SESSION;
    ut_thread_chunk_remove_exit_hook();
    ut_destinations_close();
    update_enabled_domains();
}

/* Nothing is opened or started at load. That waits for ut_session_start(). */
__attribute__((constructor(101))) static void on_load(void)
{
    static struct ut_lifecycle_hooks hooks = {.component = UT_COMPONENT_CAPTURE,
                                              .after_fork_in_child = after_fork_in_child,
                                              .finish_exit = finish_exit};
    UT_KEEP_ERRNO;
    ut_lifecycle_register(&hooks);
    ut_destinations_fingerprint_file();
}
