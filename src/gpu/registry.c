#include "gpu/registry.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/lifecycle.h"
#include "base/log.h"
#include "base/thread.h"
#include "capture/gpu_events.h"
#include "gpu/consumers.h"

#define DEFAULT_HANG_NS (10 * UT_NS_PER_S)
#define WORKER_WAIT_NS (100 * UT_NS_PER_MS)

/* The capture calls capture_changed() with its own lock held. So no other lock is ever taken while
 * this one is held, and a fork takes it last. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct ut_queue *queues; /* newest first, and so by descending serial */
static uint64_t last_serial;
static unsigned next_number;

/* Once this is set, starting or stopping a recording no longer updates the contexts, because one on
 * main()'s stack may be gone. */
static bool exiting;

/* From UTRACE_HANG_SECONDS; 0 where that is unset. */
static uint64_t hang_override_ns;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static uint32_t active_type(void)
{
    return ut_anyone_is_consuming() ? U_TRACE_TYPE_PERFETTO_ACTIVE : 0;
}

/* A command buffer that is recorded before a delayed capture may be submitted during it, and so
 * needs its timestamps already. */
static uint32_t expected_type(void)
{
    return ut_capture_begins_later() ? U_TRACE_TYPE_PERFETTO_ENV : 0;
}

static void publish_types(struct ut_queue *queue)
{
    uint32_t types = queue->types | active_type();
    /* An interposer's queues take only work that is being submitted. */
    if (queue->config.driver.level != U_TRACE_LEVEL_INTERPOSER)
        types |= expected_type();
    __atomic_store_n(&queue->config.utctx->enabled_traces, types, __ATOMIC_RELAXED);
}

static void publish_to_all_and_unlock(void)
{
    for (struct ut_queue *queue = queues; queue && !exiting; queue = queue->next)
        publish_types(queue);
    unlock();
}

static void capture_changed(bool wanted)
{
    lock();
    ut_consumers.capture = wanted;
    ut_consumers.capture_later = ut_capture_is_delayed();
    publish_to_all_and_unlock();
}

void u_trace_perfetto_start(void)
{
    lock();
    ut_consumers.driver_sessions++;
    publish_to_all_and_unlock();
}

void u_trace_perfetto_stop(void)
{
    lock();
    if (ut_consumers.driver_sessions)
        ut_consumers.driver_sessions--;
    publish_to_all_and_unlock();
}

/* Iterates over the queues, starting from NULL. It holds a reference to the current queue instead
 * of the lock, so the caller may block while other threads add and remove queues. */
static struct ut_queue *next_queue(struct ut_queue *previous)
{
    lock();
    struct ut_queue *queue = queues;
    while (queue && previous && queue->config.serial >= previous->config.serial)
        queue = queue->next;
    if (queue)
        queue->references++;
    unlock();
    if (previous)
        ut_queue_unref(previous);
    return queue;
}

/* Runs before a capture is flushed or stopped. Batches that the GPU has finished may still be
 * unread because their worker is in a timed wait. */
static void wait_for_workers(void)
{
    uint64_t deadline = ut_boot_ns() + WORKER_WAIT_NS;
    for (struct ut_queue *queue = NULL; (queue = next_queue(queue));) {
        uint64_t now = ut_boot_ns();
        ut_worker_wait(&queue->worker, deadline > now ? deadline - now : 0);
    }
}

/* Runs early in exit(), while the driver still works. */
static void retire_at_exit(void)
{
    lock();
    exiting = true;
    unlock();
    for (struct ut_queue *queue = NULL; (queue = next_queue(queue));)
        ut_worker_retire_at_exit(&queue->worker);
}

/* Runs after the program's exit handlers and static destructors, which may still trace. */
static void stop_at_exit(void)
{
    for (struct ut_queue *queue = NULL; (queue = next_queue(queue));)
        ut_worker_stop(&queue->worker, true);
}

static void after_fork_in_child(void)
{
    for (struct ut_queue *queue = queues; queue; queue = queue->next)
        ut_queue_after_fork(queue);
}

/* Parses the seconds by hand, because strtod() would follow the program's locale. */
static uint64_t read_hang_variable(void)
{
    const char *value = secure_getenv("UTRACE_HANG_SECONDS"), *at = value;
    if (!value || !*value)
        return 0;
    uint64_t ns = 0;
    for (; *at >= '0' && *at <= '9' && at - value < 9; at++)
        ns = ns * 10 + (uint64_t)(*at - '0') * UT_NS_PER_S;
    if (*at == '.' && at[1]) {
        for (uint64_t unit = UT_NS_PER_S / 10; *++at >= '0' && *at <= '9'; unit /= 10)
            ns += (uint64_t)(*at - '0') * unit;
    }
    if (!*at)
        return ns ? UT_MAX(ns, UT_NS_PER_MS) : UT_FOREVER;
    ut_log(
        "UTRACE_HANG_SECONDS: \"%s\" is not a number of seconds such as 2 or 0.5, and is ignored",
        value);
    return 0;
}

static void start_once(void)
{
    static struct ut_lifecycle_hooks queue_hooks = {
        .component = UT_COMPONENT_GPU,
        .after_fork_in_child = after_fork_in_child,
        .begin_exit = retire_at_exit,
        .finish_exit = stop_at_exit,
    };
    static struct ut_lifecycle_hooks lock_hooks = {
        .component = UT_COMPONENT_GPU_REGISTRY,
        .before_fork = lock,
        .after_fork_in_parent = unlock,
        .after_fork_in_child = unlock,
    };
    ut_lifecycle_register(&queue_hooks);
    ut_lifecycle_register(&lock_hooks);
    hang_override_ns = read_hang_variable();
    ut_capture_watch_gpu(capture_changed, wait_for_workers);
}

void u_trace_state_init(void)
{
    UT_KEEP_ERRNO;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

void u_trace_state_reset(void)
{
    UT_KEEP_ERRNO;
    ut_print_close_unused();
    ut_settings_forget_mesa();
    lock();
    if (!queues)
        next_number = 0;
    unlock();
}

uint32_t ut_registry_types_of(const struct ut_settings *settings)
{
    static const struct {
        uint32_t word, types;
    } meanings[] = {
        {UT_WORD_PRINT, U_TRACE_TYPE_PRINT},           {UT_WORD_PRINT_CSV, U_TRACE_TYPE_PRINT_CSV},
        {UT_WORD_PRINT_JSON, U_TRACE_TYPE_PRINT_JSON}, {UT_WORD_RANGES, U_TRACE_TYPE_RANGES},
        {UT_WORD_MARKERS, U_TRACE_TYPE_MARKERS},       {UT_WORD_INDIRECTS, U_TRACE_TYPE_INDIRECTS},
        {UT_WORD_PERFETTO, U_TRACE_TYPE_PERFETTO_ENV},
    };
    uint32_t types = 0;
    for (size_t i = 0; i < UT_COUNT(meanings); i++)
        types |= settings->words & meanings[i].word ? meanings[i].types : 0;
    return types;
}

bool u_trace_is_enabled(enum u_trace_type type)
{
    UT_KEEP_ERRNO;
    u_trace_state_init();
    uint32_t on =
        (ut_registry_types_of(ut_settings_with_mesa()) | active_type() | expected_type()) & type;
    bool any_will_do = type == U_TRACE_TYPE_PERFETTO || type == U_TRACE_TYPE_REQUIRE_QUEUING ||
                       type == U_TRACE_TYPE_REQUIRE_PROCESSING;
    return any_will_do ? on != 0 : on == (uint32_t)type;
}

void ut_registry_add(struct ut_queue *queue)
{
    uint64_t requested_ns = queue->config.driver.hang_timeout_ms * (uint64_t)UT_NS_PER_MS;
    queue->config.hang_timeout_ns = requested_ns ? requested_ns : DEFAULT_HANG_NS;
    if (hang_override_ns)
        queue->config.hang_timeout_ns = hang_override_ns;

    lock();
    queue->config.serial = ++last_serial;
    if (!queue->config.driver.record_only)
        queue->config.number = next_number++;
    queue->next = queues;
    queues = queue;
    unlock();
    ut_lifecycle_schedule_exit();
    /* A report knows that it has missed the program's start by the lack of the first id. Submits
     * that are not traced may take none. */
    if (ut_capture_is_delayed())
        u_trace_next_submission_id();
}

void ut_registry_remove(struct ut_queue *queue)
{
    lock();
    struct ut_queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    __atomic_store_n(&queue->config.utctx->enabled_traces, 0, __ATOMIC_RELAXED);
    unlock();
}

void ut_registry_set_types(struct ut_queue *queue, uint32_t types, char *path)
{
    lock();
    char *old_path = queue->print_path;
    queue->print_path = path;
    queue->types = types;
    publish_types(queue);
    unlock();
    free(old_path);
}
