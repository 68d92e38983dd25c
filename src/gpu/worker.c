#include "gpu/worker.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "base/thread.h"
#include "gpu/progress.h"

/* An idle worker polls, with waits that grow from the shortest to the longest, and blocks only
 * after longer than a slow frame. So a program that keeps drawing never pays for waking it. */
#define SHORTEST_WAIT_NS (UT_NS_PER_MS / 10)
#define LONGEST_WAIT_NS (6 * UT_NS_PER_MS)
#define BLOCK_AFTER_NS (60 * UT_NS_PER_MS)

/* The watchdog also flushes the printer, so this is how long a printed line may stay buffered. */
#define WATCHDOG_INTERVAL_NS (250 * UT_NS_PER_MS)

/* How long the end of a queue waits for a worker that makes no progress; see stall_limit_ns(). */
#define SHORT_STALL_LIMIT_NS ((uint64_t)UT_NS_PER_S)
#define DEFAULT_STALL_LIMIT_NS (10 * (uint64_t)UT_NS_PER_S)
#define STALL_CHECK_INTERVAL_NS (20 * UT_NS_PER_MS)

void ut_worker_init(struct ut_worker *worker, struct ut_backlog *backlog, struct ut_pool *pool,
                    struct ut_worker_owner owner)
{
    *worker = (struct ut_worker){.backlog = backlog, .owner = owner};
    pthread_mutexattr_t error_checking;
    pthread_mutexattr_init(&error_checking);
    pthread_mutexattr_settype(&error_checking, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&worker->control, &error_checking);
    pthread_mutexattr_destroy(&error_checking);
    ut_retirer_init(&worker->retirer, backlog, pool);
}

void ut_worker_fini(struct ut_worker *worker)
{
    ut_retirer_fini(&worker->retirer);
    free(worker->child_print_path);
    pthread_mutex_destroy(&worker->control);
}

/* The parent's threads may have been in the middle of any change, so their state is leaked. */
void ut_worker_after_fork(struct ut_worker *worker, uint32_t types, const char *print_path)
{
    bool abandoned = worker->retirer.abandoned;
    char name[UT_QUEUE_NAME_SIZE] = "";
    memcpy(name, worker->retirer.timeline.new_name, sizeof(name) - 1);

    ut_worker_init(worker, worker->backlog, worker->retirer.pool, worker->owner);
    worker->retirer.abandoned = abandoned;
    ut_timeline_rename(&worker->retirer.timeline, name);
    worker->child_print_path = print_path ? strdup(print_path) : NULL;
    worker->child_types =
        print_path && !worker->child_print_path ? types & ~U_TRACE_TYPE_PRINT : types;
}

static bool has_no_thread(const struct ut_worker *worker)
{
    return worker->backlog->worker_state == UT_WORKER_NO_THREAD;
}

/* Measures from outside how long the retiring thread has made no progress. Zero it to restart. */
struct stall_timer {
    size_t progress;
    uint64_t since_ns;
};

/* Call with the retirer's lock held. `progress` is any number that changes with progress. */
static uint64_t measure_stall(struct stall_timer *timer, const struct ut_retirer *retirer,
                              size_t progress)
{
    uint64_t now = ut_clock_ns(CLOCK_MONOTONIC);
    if (!timer->since_ns || timer->progress != progress || retirer->phase == UT_PHASE_IDLE)
        *timer = (struct stall_timer){progress, now};
    return now - timer->since_ns;
}

/* The watchdog thread. */

static void wake_watchdog(struct ut_worker *worker)
{
    worker->watchdog_futex++;
    ut_futex_wake(&worker->watchdog_futex);
}

static void check_for_stuck_worker(struct ut_retirer *retirer, struct stall_timer *timer)
{
    /* A worker that polls reports a hung GPU itself, and in more detail. The lower limit keeps a
     * short timeout from blaming the driver for one call that was merely slow. */
    uint64_t limit_ns = retirer->config->hang_timeout_ns;
    if (retirer->phase != UT_PHASE_READING)
        limit_ns = UT_MAX(limit_ns, SHORT_STALL_LIMIT_NS);
    /* For the same reason, a call of get_progress counts as progress here. */
    uint64_t stalled_ns = measure_stall(timer, retirer, retirer->step + retirer->poll_count);
    if (stalled_ns >= limit_ns && !retirer->abandoned)
        ut_report_stuck_retirer(retirer, stalled_ns);
}

static void *run_watchdog(void *argument)
{
    struct ut_worker *worker = argument;
    struct ut_retirer *retirer = &worker->retirer;
    uint64_t interval_ns = UT_MIN(retirer->config->hang_timeout_ns / 4 + 1, WATCHDOG_INTERVAL_NS);
    for (struct stall_timer timer = {0};;) {
        unsigned wakes = worker->watchdog_futex;
        if (worker->stopping)
            return NULL;
        bool idle = worker->backlog->worker_state == UT_WORKER_BLOCKED;
        ut_futex_wait(&worker->watchdog_futex, wakes, idle ? UT_FOREVER : interval_ns);

        pthread_mutex_lock(&retirer->lock);
        if (retirer->timeline.outputs.printer)
            ut_printer_flush(retirer->timeline.outputs.printer);
        check_for_stuck_worker(retirer, &timer);
        pthread_mutex_unlock(&retirer->lock);
    }
}

/* The worker thread. */

/* The worker publishes its state and then checks for work; the program adds work and then checks
 * the state. All of that is sequentially consistent, so at least one side sees the other, and no
 * wake-up is lost. `eof_count` is the count that the worker has acted on. */
static void wait_for_work(struct ut_worker *worker, enum ut_worker_state state, uint64_t timeout_ns,
                          uint32_t eof_count)
{
    struct ut_backlog *backlog = worker->backlog;
    backlog->worker_state = state;
    bool has_work = worker->requested_wait != worker->completed_wait || worker->stopping ||
                    (state == UT_WORKER_BLOCKED &&
                     (ut_backlog_has_handed_over(backlog) || backlog->eof_count != eof_count));
    if (!has_work)
        ut_futex_wait(&backlog->worker_state, state, timeout_ns);
    backlog->worker_state = UT_WORKER_RUNNING;
    if (state == UT_WORKER_BLOCKED)
        wake_watchdog(worker);
}

/* Other threads must not count on the worker before it is known to have started. Both the worker
 * and the thread that started it call this, since either may run first. */
static void announce_thread(struct ut_worker *worker)
{
    unsigned no_thread = UT_WORKER_NO_THREAD;
    atomic_compare_exchange_strong(&worker->backlog->worker_state, &no_thread, UT_WORKER_RUNNING);
}

static void *run_worker(void *argument)
{
    struct ut_worker *worker = argument;
    announce_thread(worker);
    for (uint64_t idle_ns = 0; !worker->stopping;) {
        unsigned request = worker->requested_wait;
        uint32_t eof_count = worker->backlog->eof_count;
        if (ut_retire_batches(&worker->retirer, UT_RETIRE_ALL))
            idle_ns = 0;
        if (request != worker->completed_wait || idle_ns >= LONGEST_WAIT_NS)
            ut_retirer_delete_deferred(&worker->retirer);
        if (request != worker->completed_wait) {
            worker->completed_wait = request;
            ut_futex_wake(&worker->completed_wait);
        }
        if (idle_ns < BLOCK_AFTER_NS) {
            uint64_t wait_ns = UT_MIN(SHORTEST_WAIT_NS + 3 * idle_ns, LONGEST_WAIT_NS);
            wait_for_work(worker, UT_WORKER_TIMED_WAIT, wait_ns, eof_count);
            idle_ns += wait_ns;
        } else {
            wait_for_work(worker, UT_WORKER_BLOCKED, UT_FOREVER, eof_count);
        }
    }
    worker->owner.unref(worker);
    return NULL;
}

/* Starting the threads. */

/* Returns false on the worker thread, and on a thread that already holds `control` (the mutex
 * checks for that). Either would wait for itself, as when a callback calls exit(). */
static bool lock_control(struct ut_worker *worker)
{
    if (pthread_mutex_lock(&worker->control) != 0)
        return false;
    if (!worker->has_thread || !pthread_equal(worker->thread, pthread_self()))
        return true;
    pthread_mutex_unlock(&worker->control);
    return false;
}

static void start_threads(struct ut_worker *worker)
{
    worker->owner.ref(worker);
    int error = ut_thread_start(&worker->thread, "utrace-gpu", run_worker, worker);
    if (error) {
        worker->owner.unref(worker);
        worker->cannot_start = true;
        UT_LOG_ONCE("cannot start a thread (%s), so GPU events are read on the program's own",
                    strerror(-error));
        return;
    }
    worker->has_thread = true;
    announce_thread(worker);
    worker->has_watchdog =
        ut_thread_start(&worker->watchdog, "utrace-watchdog", run_watchdog, worker) == 0;
}

/* Call with `control` held. */
static void start_if_needed(struct ut_worker *worker)
{
    struct ut_retirer *retirer = &worker->retirer;
    if (worker->has_thread || worker->cannot_start || retirer->abandoned ||
        !ut_backlog_has_handed_over(worker->backlog))
        return;
    if (worker->child_types) {
        struct ut_outputs outputs;
        ut_outputs_open(&outputs, worker->child_types, worker->child_print_path,
                        retirer->config->number);
        ut_retirer_set_outputs(retirer, outputs);
        worker->child_types = 0;
    }
    /* While tracing is off, drivers still flush empty batches. Those are no reason for a thread. */
    ut_retire_batches(retirer, UT_RETIRE_EMPTY);
    if (retirer->batches)
        start_threads(worker);
}

void ut_worker_notify(struct ut_worker *worker)
{
    if (has_no_thread(worker)) {
        UT_KEEP_ERRNO;
        if (!lock_control(worker))
            return;
        start_if_needed(worker);
        if (worker->cannot_start)
            ut_retire_batches(&worker->retirer, UT_RETIRE_FINISHED);
        pthread_mutex_unlock(&worker->control);
    }
    ut_backlog_wake_worker(worker->backlog);
}

/* Waiting for batches to retire. */

static unsigned request_wait(struct ut_worker *worker)
{
    unsigned request = ++worker->requested_wait;
    ut_backlog_wake_worker(worker->backlog);
    return request;
}

/* Returns whether the request completed in time. Where there is no thread, the caller must hold
 * `control`, and does the retiring itself. */
static bool wait_for_request(struct ut_worker *worker, unsigned request, uint64_t timeout_ns)
{
    struct ut_retirer *retirer = &worker->retirer;
    bool has_thread = !has_no_thread(worker);
    if (!has_thread && !worker->cannot_start)
        return true; /* there has been no work to wait for */
    for (uint64_t start = ut_clock_ns(CLOCK_MONOTONIC); !retirer->abandoned;) {
        if (!has_thread) {
            ut_retire_batches(retirer, UT_RETIRE_FINISHED);
            if (!retirer->batches)
                return true;
        }
        unsigned completed = worker->completed_wait;
        if (has_thread && (int)(completed - request) >= 0)
            return true;
        uint64_t waited_ns = ut_clock_ns(CLOCK_MONOTONIC) - start;
        if (waited_ns >= timeout_ns)
            break;
        uint64_t longest_ns = has_thread ? UT_NS_PER_S : UT_NS_PER_MS;
        ut_futex_wait(&worker->completed_wait, completed,
                      UT_MIN(timeout_ns - waited_ns, longest_ns));
    }
    return false;
}

/* It never sleeps with `control` held, because exit() on another thread needs that lock. */
bool ut_worker_wait(struct ut_worker *worker, uint64_t timeout_ns)
{
    const uint64_t start = ut_clock_ns(CLOCK_MONOTONIC);
    uint64_t left_ns = timeout_ns;
    while (has_no_thread(worker)) {
        if (!lock_control(worker))
            return false;
        start_if_needed(worker);
        const bool has_thread = !has_no_thread(worker);
        const bool done = !has_thread && wait_for_request(worker, 0, 0);
        pthread_mutex_unlock(&worker->control);
        left_ns = timeout_ns - UT_MIN(ut_clock_ns(CLOCK_MONOTONIC) - start, timeout_ns);
        if (has_thread)
            break;
        if (done || !left_ns || worker->retirer.abandoned)
            return done;
        nanosleep(&(struct timespec){.tv_nsec = (long)UT_MIN(left_ns, UT_NS_PER_MS)}, NULL);
    }
    return wait_for_request(worker, request_wait(worker), left_ns);
}

bool ut_worker_hand_over_and_wait(struct ut_worker *worker, uint64_t timeout_ns)
{
    UT_KEEP_ERRNO;
    ut_backlog_hand_over(worker->backlog);
    return ut_worker_wait(worker, timeout_ns);
}

/* Ending the queue. */

/* The limit is short at exit, and where the batch is already known to hang. */
static uint64_t stall_limit_ns(const struct ut_retirer *retirer)
{
    uint64_t timeout_ns = retirer->config->hang_timeout_ns;
    if (retirer->exiting || retirer->hang_reported)
        return SHORT_STALL_LIMIT_NS;
    return timeout_ns == UT_FOREVER ? DEFAULT_STALL_LIMIT_NS
                                    : UT_MAX(timeout_ns, SHORT_STALL_LIMIT_NS);
}

/* Gives up in two stages. A worker that is polling is first told to drop the pending batches, since
 * it can then delete their buffers too. One that is stuck inside the driver is abandoned. */
static void give_up_if_stalled(struct ut_worker *worker, struct stall_timer *timer)
{
    struct ut_retirer *retirer = &worker->retirer;
    pthread_mutex_lock(&retirer->lock);
    /* Reading a timestamp counts as progress here. Polling a hung GPU does not. */
    uint64_t stalled_ns = measure_stall(timer, retirer, retirer->step + retirer->reading_event);
    /* With no thread the retirer is idle between our own polls, so the timer cannot see a stall. */
    if (has_no_thread(worker) && retirer->pending_since_ns)
        stalled_ns = ut_clock_ns(CLOCK_MONOTONIC) - retirer->pending_since_ns;

    if (stalled_ns >= stall_limit_ns(retirer)) {
        bool polls = retirer->phase == UT_PHASE_POLLING || retirer->phase == UT_PHASE_IDLE;
        if (polls && !retirer->drop_pending) {
            retirer->drop_pending = true;
            *timer = (struct stall_timer){0};
        } else {
            ut_report_stuck_retirer(retirer, stalled_ns);
            ut_retirer_abandon(retirer);
        }
    }
    pthread_mutex_unlock(&retirer->lock);
}

/* Call with `control` held. */
static void retire_all(struct ut_worker *worker, bool exiting)
{
    worker->retirer.exiting = exiting;
    ut_backlog_hand_over(worker->backlog);
    start_if_needed(worker);
    unsigned request = request_wait(worker);
    struct stall_timer timer = {0};
    while (!wait_for_request(worker, request, STALL_CHECK_INTERVAL_NS) &&
           !worker->retirer.abandoned)
        give_up_if_stalled(worker, &timer);
}

void ut_worker_retire_at_exit(struct ut_worker *worker)
{
    if (!lock_control(worker))
        return;
    retire_all(worker, true);
    pthread_mutex_unlock(&worker->control);
}

static void end_threads(struct ut_worker *worker, bool in_driver)
{
    worker->stopping = true;
    ut_backlog_wake_worker(worker->backlog);
    wake_watchdog(worker);
    if (worker->has_watchdog)
        pthread_join(worker->watchdog, NULL);
    if (worker->has_thread && in_driver)
        pthread_detach(worker->thread);
    else if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    worker->has_thread = worker->has_watchdog = false;
}

bool ut_worker_stop(struct ut_worker *worker, bool exiting)
{
    struct ut_retirer *retirer = &worker->retirer;
    if (!lock_control(worker))
        return false;
    retire_all(worker, exiting);

    pthread_mutex_lock(&retirer->lock);
    /* If the worker is not idle, it is stuck in the driver, or is retiring batches that other
     * threads handed over during exit. */
    bool in_driver = retirer->phase != UT_PHASE_IDLE;
    /* After a clean stop too, so that the worker cannot start on another batch. */
    if (!retirer->abandoned)
        ut_retirer_abandon(retirer);
    ut_timeline_close(&retirer->timeline);
    pthread_mutex_unlock(&retirer->lock);

    end_threads(worker, in_driver);
    pthread_mutex_unlock(&worker->control);
    return !in_driver;
}
