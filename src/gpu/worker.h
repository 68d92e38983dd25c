/* A queue's background side. One thread retires its batches; a second, the watchdog, notices when
 * the first is stuck in the driver. Both start with the first event, and sleep while it is idle. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/timeline.h"

enum ut_sleep {
    UT_AWAKE,
    UT_NAPPING, /* it will look again by itself soon, so a new batch costs no system call */
    UT_ASLEEP,
    UT_NO_THREAD,
};

/* What the worker is doing. It holds its lock exactly while this is UT_WORKING. */
enum ut_phase {
    UT_WORKING,
    UT_RESTING,
    UT_POLLING,
    UT_READING,
    UT_DELETING,
};

struct ut_worker {
    /* For starting and stopping, and for retiring where there is no thread. */
    pthread_mutex_t control;
    pthread_t thread, watchdog;
    bool has_thread, has_watchdog, cannot_start;
    bool inherited; /* through fork, and so without outputs of its own yet */

    /* A caller takes a number, and is served once all that it handed over has retired. */
    atomic_uint requested, served;
    atomic_uint watchdog_calls;
    atomic_bool stopping;
    atomic_bool giving_up; /* a batch that is still pending is dropped */
    atomic_bool exiting;   /* what the GPU may still write to is not deleted */
    atomic_bool abandoned; /* no callback may start any more */

    /* While reading: the events before this one have been reached. */
    atomic_size_t events_read;
    /* Only for the thread that retires. */
    uint64_t *times;
    size_t time_capacity;
    uint64_t polled_since_ns, calibrated_ns;
    struct ut_batch *left_to_gpu; /* given up at exit */

    pthread_mutex_t lock; /* guards the rest */
    enum ut_phase phase;
    uint64_t step;            /* grows whenever the driver is given something new to do */
    struct ut_batch *pending; /* oldest first; the first is being retired */
    bool hang_reported;       /* for that one */
    bool loss_reported;
    struct ut_timeline timeline;
};

void ut_worker_init(struct ut_queue *queue);
void ut_worker_fini(struct ut_queue *queue);
void ut_worker_after_fork(struct ut_queue *queue);

/* After something was handed over, where `sleep` is UT_ASLEEP or UT_NO_THREAD. */
void ut_worker_rouse(struct ut_queue *queue);

/* Cuts a nap or a sleep short. */
void ut_worker_wake(struct ut_queue *queue);

/* Waits until what was handed over has retired. False when the time runs out. */
bool ut_worker_wait(struct ut_queue *queue, uint64_t timeout_ns);

/* Retires what was flushed, and drops what is behind a batch that stalls. */
void ut_worker_drain_at_exit(struct ut_queue *queue);

/* Drains the queue, then ends the threads and the outputs. May be repeated. */
void ut_worker_stop(struct ut_queue *queue, bool exiting);
