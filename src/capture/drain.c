#include "capture/drain.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "capture/buffer.h"
#include "capture/region_reader.h"
#include "capture/state.h"

enum {
    MAX_SINKS = 32
};

#define POLL_PERIOD_NS (10 * UT_NS_PER_MS)

struct attachment {
    struct ut_sink *sink;
    unsigned domains;
};

static struct {
    pthread_mutex_t lock;
    struct attachment sinks[MAX_SINKS];
    size_t sink_count;
    struct ut_stream *stream;
    struct ut_region_reader *reader;
    pthread_t thread;
    bool has_thread;
    atomic_bool stopping;
    atomic_uint waiting_callers; /* other threads that wait for the lock */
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

/* A single sink that takes everything is called directly, which saves a call for each event. */
static void choose_stream_sink(void)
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

static size_t drain_once(bool flush)
{
    pthread_mutex_lock(&drain.lock);
    size_t size = ut_region_reader_read(drain.reader);
    if (flush)
        flush_sinks();
    pthread_mutex_unlock(&drain.lock);
    return size;
}

/* Waits while the drain's state is `state`. Returns whether no writer woke it. */
static bool wait_in_state(unsigned state, uint64_t timeout_ns)
{
    if (!drain.stopping)
        ut_futex_wait(&ut_buffer_drain_state, state, timeout_ns);
    return atomic_load(&ut_buffer_drain_state) == state;
}

/* The inline path never wakes the drain. Invalidating the state sends each thread's next event
 * through the library, which does. An event that had already passed the inline check is still
 * missed, so one more pass follows a period later. */
static void sleep_until_needed(void)
{
    atomic_store(&ut_buffer_drain_state, UT_DRAIN_IDLE);
    ut_state_invalidate();
    if (wait_in_state(UT_DRAIN_IDLE, UT_FLUSH_PERIOD_NS) && drain_once(true) == 0) {
        while (!drain.stopping && wait_in_state(UT_DRAIN_IDLE, UT_FOREVER))
            continue;
    }
}

/* Each wake-up takes a core from the program, so after a pass that found little, the next is the
 * one that flushes. A thread that fills the buffer meanwhile wakes the drain. */
static uint64_t pause_after_pass(size_t size, uint64_t flush_due_ns)
{
    if (size >= UT_BUSY_BYTES)
        return UT_BUSY_POLL_PERIOD_NS;
    if (size >= UT_BUSY_BYTES / 2)
        return POLL_PERIOD_NS;
    return flush_due_ns - UT_MIN(ut_boot_ns(), flush_due_ns);
}

static void *run(void *unused)
{
    uint64_t flush_due_ns = 0;
    /* `unflushed` counts the bytes since the last flush, and a whole period with none means idle.
     * It starts at 1, since the first pass is no whole period. */
    for (size_t unflushed = 1; !drain.stopping;) {
        uint64_t now = ut_boot_ns();
        bool flush = now >= flush_due_ns;
        size_t size = drain_once(flush);
        unflushed += size;
        if (flush) {
            if (!unflushed)
                sleep_until_needed();
            flush_due_ns = ut_boot_ns() + UT_FLUSH_PERIOD_NS;
            unflushed = 0;
        }
        /* The lock is not fair, so a busy drain could otherwise keep these threads out. */
        while (drain.waiting_callers)
            usleep(100);
        atomic_store(&ut_buffer_drain_state, UT_DRAIN_POLLING);
        wait_in_state(UT_DRAIN_POLLING, pause_after_pass(size, flush_due_ns));
        atomic_store(&ut_buffer_drain_state, UT_DRAIN_RUNNING);
    }
    return unused;
}

static int start(void)
{
    if (!drain.stream && !(drain.stream = calloc(1, sizeof(*drain.stream)))) {
        ut_log("cannot trace: out of memory");
        return -ENOMEM;
    }
    choose_stream_sink();
    drain.reader = ut_region_reader_create(ut_buffer(), UT_READER_LOCAL, getpid(), drain.stream);
    if (!drain.reader)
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
    drain.waiting_callers++;
    pthread_mutex_lock(&drain.lock);
    drain.waiting_callers--;
    if (drain.reader)
        ut_region_reader_read(drain.reader);
}

int ut_drain_attach(struct ut_sink *sink, unsigned domains)
{
    lock_and_drain();
    int error = drain.reader ? 0 : start();
    if (!error && drain.sink_count == MAX_SINKS) {
        ut_log("cannot have more than %d recordings at once", MAX_SINKS);
        error = -EBUSY;
    }
    if (!error) {
        drain.sinks[drain.sink_count++] = (struct attachment){sink, domains};
        choose_stream_sink();
    }
    pthread_mutex_unlock(&drain.lock);
    return error;
}

void ut_drain_detach(struct ut_sink *sink)
{
    lock_and_drain();
    for (size_t i = 0; i < drain.sink_count; i++) {
        if (drain.sinks[i].sink == sink) {
            ut_region_reader_refresh_names(drain.reader);
            drain.sinks[i] = drain.sinks[--drain.sink_count];
            choose_stream_sink();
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
    ut_buffer_wake_drain(UT_DRAIN_POLLING);
    if (drain.has_thread)
        pthread_join(drain.thread, NULL);
    drain.has_thread = false;
}

void ut_drain_after_fork(void)
{
    pthread_mutex_init(&drain.lock, NULL);
    drain.sink_count = 0;
    drain.stream = NULL;
    drain.reader = NULL;
    drain.has_thread = false;
    drain.waiting_callers = 0;
}
