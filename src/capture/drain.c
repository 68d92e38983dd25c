#include "capture/drain.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "capture/buffer.h"
#include "capture/source.h"
#include "capture/state.h"

enum {
    MAX_SINKS = 32
};

#define NAP_NS (10 * UT_NS_PER_MS)

struct attachment {
    struct ut_sink *sink;
    unsigned domains;
};

static struct {
    pthread_mutex_t lock;
    struct attachment sinks[MAX_SINKS];
    size_t sink_count;
    struct ut_stream *stream;
    struct ut_source *source;
    pthread_t thread;
    bool has_thread;
    atomic_bool stopping;
    atomic_uint callers; /* wait for the lock, which is not fair */
} drain = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void fan_out(struct ut_sink *sink, const struct ut_event *event)
{
    (void)sink;
    unsigned domain = event->track->kind == UT_TRACK_QUEUE ? UT_DOMAIN_GPU : UT_DOMAIN_CPU;
    if (event->type == UT_EVENT_LOSS || event->track->kind == UT_TRACK_PROCESS)
        domain = UT_DOMAIN_ALL;
    for (size_t i = 0; i < drain.sink_count; i++) {
        if (drain.sinks[i].domains & domain)
            drain.sinks[i].sink->write(drain.sinks[i].sink, event);
    }
}

static void note_backlog(struct ut_sink *sink)
{
    (void)sink;
    for (size_t i = 0; i < drain.sink_count; i++) {
        if (drain.sinks[i].sink->note_backlog)
            drain.sinks[i].sink->note_backlog(drain.sinks[i].sink);
    }
}

static void route(void)
{
    static struct ut_sink all_sinks = {.write = fan_out, .note_backlog = note_backlog};
    bool direct = drain.sink_count == 1 && drain.sinks[0].domains == UT_DOMAIN_ALL;
    drain.stream->sink = direct ? drain.sinks[0].sink : &all_sinks;
}

static int flush_sinks(void)
{
    int first_error = 0;
    for (size_t i = 0; i < drain.sink_count; i++) {
        int error = drain.sinks[i].sink->flush(drain.sinks[i].sink);
        first_error = first_error ? first_error : error;
    }
    return first_error;
}

static size_t pass(bool flush)
{
    pthread_mutex_lock(&drain.lock);
    size_t size = ut_source_drain(drain.source);
    if (flush)
        flush_sinks();
    pthread_mutex_unlock(&drain.lock);
    return size;
}

/* Returns whether the doorbell stayed silent. */
static bool doze(unsigned depth, uint64_t timeout_ns)
{
    if (!drain.stopping)
        ut_futex_wait(&ut_buffer_doorbell, depth, timeout_ns);
    return atomic_load(&ut_buffer_doorbell) == depth;
}

/* The inline path rings no bell, so the nudge sends each thread's next event through the library.
 * One more pass catches the events that were under way just then. */
static void sleep_until_needed(void)
{
    atomic_store(&ut_buffer_doorbell, UT_DRAIN_ASLEEP);
    ut_state_nudge();
    if (doze(UT_DRAIN_ASLEEP, UT_FLUSH_PERIOD_NS) && pass(true) == 0) {
        while (!drain.stopping && doze(UT_DRAIN_ASLEEP, UT_FOREVER))
            continue;
    }
}

static void *run(void *unused)
{
    uint64_t flush_due_ns = 0;
    for (size_t unflushed = 1; !drain.stopping;) {
        uint64_t now = ut_boot_ns();
        bool flush = now >= flush_due_ns;
        size_t size = pass(flush);
        unflushed += size;
        if (flush) {
            if (!unflushed)
                sleep_until_needed();
            flush_due_ns = ut_boot_ns() + UT_FLUSH_PERIOD_NS;
            unflushed = 0;
        }
        while (drain.callers)
            usleep(100);
        atomic_store(&ut_buffer_doorbell, UT_DRAIN_NAPPING);
        doze(UT_DRAIN_NAPPING, size >= UT_BUSY_BYTES ? UT_BUSY_NAP_NS : NAP_NS);
        atomic_store(&ut_buffer_doorbell, UT_DRAIN_AWAKE);
    }
    return unused;
}

static int start(void)
{
    if (!drain.stream && !(drain.stream = calloc(1, sizeof(*drain.stream)))) {
        ut_log("cannot trace: out of memory");
        return -ENOMEM;
    }
    route();
    drain.source = ut_source_create(ut_buffer(), UT_READER_LOCAL, getpid(), drain.stream);
    if (!drain.source)
        return -ENOMEM;
    ut_buffer_add_local_reader();

    int error = drain.stopping ? 0 : ut_thread_start(&drain.thread, "utrace-drain", run, NULL);
    drain.has_thread = !drain.stopping && !error;
    if (error)
        ut_log("cannot start a thread (%s); events are written only at a flush and at exit",
               strerror(-error));
    return 0;
}

static void lock_and_drain(void)
{
    drain.callers++;
    pthread_mutex_lock(&drain.lock);
    drain.callers--;
    if (drain.source)
        ut_source_drain(drain.source);
}

int ut_drain_attach(struct ut_sink *sink, unsigned domains)
{
    lock_and_drain();
    int error = drain.source ? 0 : start();
    if (!error && drain.sink_count == MAX_SINKS) {
        ut_log("cannot have more than %d recordings at once", MAX_SINKS);
        error = -EBUSY;
    }
    if (!error) {
        drain.sinks[drain.sink_count++] = (struct attachment){sink, domains};
        route();
    }
    pthread_mutex_unlock(&drain.lock);
    return error;
}

void ut_drain_detach(struct ut_sink *sink)
{
    lock_and_drain();
    for (size_t i = 0; i < drain.sink_count; i++) {
        if (drain.sinks[i].sink == sink) {
            ut_source_refresh_names(drain.source);
            drain.sinks[i] = drain.sinks[--drain.sink_count];
            route();
        }
    }
    pthread_mutex_unlock(&drain.lock);
}

int ut_drain_flush(void)
{
    lock_and_drain();
    int error = flush_sinks();
    pthread_mutex_unlock(&drain.lock);
    return error;
}

unsigned ut_drain_domains(void)
{
    unsigned domains = 0;
    for (size_t i = 0; i < drain.sink_count; i++)
        domains |= drain.sinks[i].domains;
    return domains;
}

void ut_drain_stop_thread(void)
{
    drain.stopping = true;
    ut_buffer_ring(UT_DRAIN_NAPPING);
    if (drain.has_thread)
        pthread_join(drain.thread, NULL);
    drain.has_thread = false;
}

void ut_drain_forget(void)
{
    pthread_mutex_init(&drain.lock, NULL);
    drain.sink_count = 0;
    drain.stream = NULL;
    drain.source = NULL;
    drain.has_thread = false;
    drain.callers = 0;
}
