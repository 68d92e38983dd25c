#include "gpu/worker.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/log.h"
#include "base/thread.h"
#include "gpu/hang.h"
#include "gpu/registry.h"
#include "gpu/retire.h"

/* Naps grow from the shortest to the longest while nothing comes. They go on for longer than a slow
 * frame, so that a program that keeps drawing never has to wake the thread. */
#define SHORTEST_NAP_NS (UT_NS_PER_MS / 10)
#define LONGEST_NAP_NS (6 * UT_NS_PER_MS)
#define IDLE_AFTER_NS (60 * UT_NS_PER_MS)

/* Also how long printed lines may wait in a buffer while the GPU is slow. */
#define WATCH_INTERVAL_NS (250 * UT_NS_PER_MS)

/* How long exit waits for one batch, and fini for one that is known to hang. */
#define SHORT_PATIENCE_NS ((uint64_t)UT_NS_PER_S)
#define DEFAULT_PATIENCE_NS (10 * (uint64_t)UT_NS_PER_S)
#define DRAIN_INTERVAL_NS (20 * UT_NS_PER_MS)

void ut_worker_init(struct ut_queue *queue)
{
    pthread_mutexattr_t checked;
    pthread_mutexattr_init(&checked);
    pthread_mutexattr_settype(&checked, PTHREAD_MUTEX_ERRORCHECK);
    queue->worker = (struct ut_worker){.phase = UT_RESTING};
    pthread_mutex_init(&queue->worker.control, &checked);
    pthread_mutex_init(&queue->worker.lock, NULL);
    pthread_mutexattr_destroy(&checked);
    queue->sleep = UT_NO_THREAD;
    ut_timeline_init(queue);
}

static void free_batches(struct ut_batch *batch)
{
    for (struct ut_batch *next; batch; batch = next) {
        next = batch->next;
        ut_batch_free(batch);
    }
}

void ut_worker_fini(struct ut_queue *queue)
{
    struct ut_worker *worker = &queue->worker;
    ut_retire_collect(queue);
    free_batches(worker->pending);
    free_batches(worker->left_to_gpu);
    free(worker->times);
    pthread_mutex_destroy(&worker->control);
    pthread_mutex_destroy(&worker->lock);
}

/* The parent's threads may have been changing anything, so nothing of theirs is even freed. */
void ut_worker_after_fork(struct ut_queue *queue)
{
    bool abandoned = queue->worker.abandoned;
    queue->references = 1;
    ut_worker_init(queue);
    queue->worker.timeline.eof_count = queue->eof_count;
    queue->worker.abandoned = abandoned;
    queue->worker.inherited = true;
}

static void call_watchdog(struct ut_worker *worker)
{
    worker->watchdog_calls++;
    ut_futex_wake(&worker->watchdog_calls);
}

/* Follows the worker's steps from outside. */
struct stall {
    uint64_t step, since_ns;
    size_t events_read;
};

/* With the worker's lock held: for how long it has been seen waiting for the same thing. */
static uint64_t stalled_ns(const struct ut_worker *worker, struct stall *stall)
{
    uint64_t now = ut_clock_ns(CLOCK_MONOTONIC);
    if (!stall->since_ns || stall->step != worker->step || worker->phase == UT_RESTING)
        *stall = (struct stall){worker->step, now, worker->events_read};
    return now - stall->since_ns;
}

static void *run_watchdog(void *argument)
{
    struct ut_queue *queue = argument;
    struct ut_worker *worker = &queue->worker;
    uint64_t interval_ns = UT_MIN(queue->hang_ns / 4 + 1, WATCH_INTERVAL_NS);
    for (struct stall stall = {0};;) {
        unsigned calls = worker->watchdog_calls;
        if (worker->stopping)
            return NULL;
        ut_futex_wait(&worker->watchdog_calls, calls,
                      queue->sleep == UT_ASLEEP ? UT_FOREVER : interval_ns);

        pthread_mutex_lock(&worker->lock);
        if (worker->timeline.outputs.printer)
            ut_printer_flush(worker->timeline.outputs.printer);
        uint64_t waited_ns = stalled_ns(worker, &stall);
        if (worker->phase == UT_READING && waited_ns >= queue->hang_ns && !worker->abandoned)
            ut_hang_report(queue, UT_READING, waited_ns);
        pthread_mutex_unlock(&worker->lock);
    }
}

/* Announces the sleep and then looks once more, while the other side adds work and then looks at
 * `sleep`. Both are sequentially consistent, so one of them sees the other. */
static void rest(struct ut_queue *queue, enum ut_sleep depth, uint64_t timeout_ns,
                 uint32_t eof_count)
{
    struct ut_worker *worker = &queue->worker;
    queue->sleep = depth;
    bool wanted =
        worker->requested != worker->served || worker->stopping ||
        (depth == UT_ASLEEP && (ut_queue_has_handed(queue) || queue->eof_count != eof_count));
    if (!wanted)
        ut_futex_wait(&queue->sleep, depth, timeout_ns);
    queue->sleep = UT_AWAKE;
    if (depth == UT_ASLEEP)
        call_watchdog(worker);
}

static void *run_worker(void *argument)
{
    struct ut_queue *queue = argument;
    struct ut_worker *worker = &queue->worker;
    for (uint64_t idle_ns = 0; !worker->stopping;) {
        unsigned request = worker->requested;
        uint32_t eof_count = queue->eof_count;
        if (ut_retire_handed(queue, true))
            idle_ns = 0;
        if (request != worker->served) {
            worker->served = request;
            ut_futex_wake(&worker->served);
        }
        uint64_t nap_ns = UT_MIN(SHORTEST_NAP_NS + 3 * idle_ns, LONGEST_NAP_NS);
        if (idle_ns < IDLE_AFTER_NS) {
            rest(queue, UT_NAPPING, nap_ns, eof_count);
            idle_ns += nap_ns;
        } else {
            rest(queue, UT_ASLEEP, UT_FOREVER, eof_count);
        }
    }
    ut_queue_unref(queue);
    return NULL;
}

/* False inside one of the queue's own callbacks, which may call exit() for one. */
static bool take_control(struct ut_queue *queue)
{
    struct ut_worker *worker = &queue->worker;
    if (pthread_mutex_lock(&worker->control) != 0)
        return false;
    if (!worker->has_thread || !pthread_equal(worker->thread, pthread_self()))
        return true;
    pthread_mutex_unlock(&worker->control);
    return false;
}

static void start_threads(struct ut_queue *queue)
{
    struct ut_worker *worker = &queue->worker;
    queue->references++;
    queue->sleep = UT_AWAKE;
    int error = ut_thread_start(&worker->thread, "utrace-gpu", run_worker, queue);
    if (error) {
        queue->references--;
        queue->sleep = UT_NO_THREAD;
        worker->cannot_start = true;
        UT_LOG_ONCE("cannot start a thread (%s), so GPU events are read on the program's own",
                    strerror(-error));
        return;
    }
    worker->has_thread = true;
    worker->has_watchdog =
        ut_thread_start(&worker->watchdog, "utrace-watchdog", run_watchdog, queue) == 0;
}

/* With `control` held. A driver may flush empty batches while tracing is off, and those are no
 * reason for a thread. */
static void start_if_needed(struct ut_queue *queue)
{
    struct ut_worker *worker = &queue->worker;
    if (worker->has_thread || worker->cannot_start || worker->abandoned ||
        !ut_queue_has_handed(queue))
        return;
    if (worker->inherited)
        ut_registry_reopen_outputs(queue);
    worker->inherited = false;
    ut_retire_handed(queue, false);
    if (worker->pending)
        start_threads(queue);
}

void ut_worker_wake(struct ut_queue *queue)
{
    unsigned sleep = queue->sleep;
    while (sleep == UT_NAPPING || sleep == UT_ASLEEP) {
        if (atomic_compare_exchange_weak(&queue->sleep, &sleep, UT_AWAKE)) {
            ut_futex_wake(&queue->sleep);
            return;
        }
    }
}

void ut_worker_rouse(struct ut_queue *queue)
{
    if (queue->sleep != UT_NO_THREAD) {
        ut_worker_wake(queue);
        return;
    }
    UT_KEEP_ERRNO;
    struct ut_worker *worker = &queue->worker;
    if (!take_control(queue))
        return;
    start_if_needed(queue);
    if (worker->cannot_start)
        ut_retire_handed(queue, false);
    pthread_mutex_unlock(&worker->control);
    ut_worker_wake(queue);
}

static unsigned request_service(struct ut_queue *queue)
{
    unsigned request = ++queue->worker.requested;
    ut_worker_wake(queue);
    return request;
}

/* With no thread, `control` must be held, and this retires what has finished. */
static bool await_service(struct ut_queue *queue, unsigned request, uint64_t timeout_ns)
{
    struct ut_worker *worker = &queue->worker;
    bool has_thread = queue->sleep != UT_NO_THREAD;
    if (!has_thread && !worker->cannot_start)
        return true; /* no event has come yet */
    for (uint64_t start = ut_clock_ns(CLOCK_MONOTONIC); !worker->abandoned;) {
        if (!has_thread) {
            ut_retire_handed(queue, false);
            if (!worker->pending)
                return true;
        }
        unsigned served = worker->served;
        if (has_thread && (int)(served - request) >= 0)
            return true;
        uint64_t waited_ns = ut_clock_ns(CLOCK_MONOTONIC) - start;
        if (waited_ns >= timeout_ns)
            break;
        uint64_t longest_ns = has_thread ? UT_NS_PER_S : UT_NS_PER_MS;
        ut_futex_wait(&worker->served, served, UT_MIN(timeout_ns - waited_ns, longest_ns));
    }
    return false;
}

bool ut_worker_wait(struct ut_queue *queue, uint64_t timeout_ns)
{
    if (queue->sleep != UT_NO_THREAD)
        return await_service(queue, request_service(queue), timeout_ns);
    if (!take_control(queue))
        return false;
    start_if_needed(queue);
    bool done = await_service(queue, request_service(queue), timeout_ns);
    pthread_mutex_unlock(&queue->worker.control);
    return done;
}

/* With the worker's lock held. The batches stay where they are, since a callback that is stuck may
 * be using them. */
static void abandon(struct ut_queue *queue)
{
    struct ut_worker *worker = &queue->worker;
    worker->abandoned = true;
    ut_retire_collect(queue);
    uint64_t losses = 0;
    for (struct ut_batch *batch = worker->pending; batch; batch = batch->next) {
        losses += ut_batch_count_losses(batch, 0, batch->count);
        if (batch->new_outputs)
            ut_outputs_close(batch->new_outputs);
        free(batch->new_outputs);
        batch->new_outputs = NULL;
    }
    if (worker->pending)
        ut_timeline_lose(queue, losses);
}

static uint64_t patience_ns(const struct ut_queue *queue)
{
    if (queue->worker.exiting || queue->worker.hang_reported)
        return SHORT_PATIENCE_NS;
    return queue->hang_ns == UT_FOREVER ? DEFAULT_PATIENCE_NS
                                        : UT_MAX(queue->hang_ns, SHORT_PATIENCE_NS);
}

/* A worker that polls can drop the batches itself, and delete what belongs to them. */
static void check_patience(struct ut_queue *queue, struct stall *stall)
{
    struct ut_worker *worker = &queue->worker;
    pthread_mutex_lock(&worker->lock);
    if (stall->events_read != worker->events_read) /* slow, but not stuck */
        stall->since_ns = 0;
    uint64_t waited_ns = stalled_ns(worker, stall);
    if (queue->sleep == UT_NO_THREAD && worker->polled_since_ns)
        waited_ns = ut_clock_ns(CLOCK_MONOTONIC) - worker->polled_since_ns;

    if (waited_ns >= patience_ns(queue)) {
        if (!worker->giving_up && (worker->phase == UT_POLLING || worker->phase == UT_RESTING)) {
            worker->giving_up = true;
            stall->since_ns = 0;
        } else {
            if (worker->phase != UT_DELETING)
                ut_hang_report(queue, UT_READING, waited_ns);
            abandon(queue);
        }
    }
    pthread_mutex_unlock(&worker->lock);
}

/* With `control` held. */
static void drain(struct ut_queue *queue, bool exiting)
{
    struct ut_worker *worker = &queue->worker;
    worker->exiting = exiting;
    ut_queue_hand_over(queue);
    start_if_needed(queue);
    unsigned request = request_service(queue);
    struct stall stall = {0};
    while (!await_service(queue, request, DRAIN_INTERVAL_NS) && !worker->abandoned)
        check_patience(queue, &stall);
}

void ut_worker_drain_at_exit(struct ut_queue *queue)
{
    if (!take_control(queue))
        return;
    drain(queue, true);
    pthread_mutex_unlock(&queue->worker.control);
}

static void end_threads(struct ut_queue *queue, bool stuck)
{
    struct ut_worker *worker = &queue->worker;
    worker->stopping = true;
    ut_worker_wake(queue);
    call_watchdog(worker);
    if (worker->has_watchdog)
        pthread_join(worker->watchdog, NULL);
    if (worker->has_thread && stuck)
        pthread_detach(worker->thread);
    else if (worker->has_thread)
        pthread_join(worker->thread, NULL);
    worker->has_thread = worker->has_watchdog = false;
}

void ut_worker_stop(struct ut_queue *queue, bool exiting)
{
    struct ut_worker *worker = &queue->worker;
    if (!take_control(queue))
        return;
    drain(queue, exiting);
    pthread_mutex_lock(&worker->lock);
    /* Besides a stall, other threads may have handed over more during exit. */
    bool stuck = worker->phase != UT_RESTING;
    if (!worker->abandoned)
        abandon(queue);
    ut_timeline_close(queue);
    pthread_mutex_unlock(&worker->lock);
    end_threads(queue, stuck);
    pthread_mutex_unlock(&worker->control);
}
