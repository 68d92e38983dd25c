/* A queue's two threads. The worker retires batches. The watchdog reports a hang when the worker is
 * stuck inside the driver and so cannot report it. Both start with the first batch that has work on
 * the GPU, and block while the queue is idle. Where no thread can be started, the program's own
 * threads retire the batches, inside these calls. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "gpu/retire.h"

struct ut_worker;

/* Keeps the worker's memory alive for as long as its thread runs. */
struct ut_worker_owner {
    void (*ref)(struct ut_worker *worker);
    void (*unref)(struct ut_worker *worker);
};

struct ut_worker {
    struct ut_backlog *backlog;
    struct ut_worker_owner owner;

    /* Held to start or stop the threads, and to retire without them. It guards the next group. */
    pthread_mutex_t control;
    pthread_t thread, watchdog;
    bool has_thread, has_watchdog, cannot_start;

    /* A forked child opens these outputs when it has its first batch, so that a child which never
     * traces leaves no file. */
    uint32_t child_types;
    char *child_print_path;

    /* Waits are numbered. `completed_wait` is the last one whose batches have all retired. */
    atomic_uint requested_wait, completed_wait;
    atomic_uint watchdog_futex; /* incremented to wake the watchdog */
    atomic_bool stopping;       /* tells both threads to end */

    struct ut_retirer retirer;
};

void ut_worker_init(struct ut_worker *worker, struct ut_backlog *backlog, struct ut_pool *pool,
                    struct ut_worker_owner owner);
void ut_worker_fini(struct ut_worker *worker);

/* Call in a forked child, with the outputs that it should open. The path is copied. */
void ut_worker_after_fork(struct ut_worker *worker, uint32_t types, const char *print_path);

/* Any thread may call the functions below. */

/* Call after handing over batches, where the worker is blocked or has no thread. It wakes or starts
 * the thread, or else retires what has finished. */
void ut_worker_notify(struct ut_worker *worker);

/* Waits until the batches that were handed over have retired. False when the time runs out. */
bool ut_worker_wait(struct ut_worker *worker, uint64_t timeout_ns);

/* Hands over the held batches, and then does the same. */
bool ut_worker_hand_over_and_wait(struct ut_worker *worker, uint64_t timeout_ns);

/* Retires all that was flushed. If a batch stalls, it and those behind it are dropped. */
void ut_worker_retire_at_exit(struct ut_worker *worker);

/* Retires in the same way, then ends the threads and the outputs. `exiting` shortens the stall
 * limit to a second, and keeps the buffers of dropped batches. May be repeated. Returns false if a
 * callback is still running. */
bool ut_worker_stop(struct ut_worker *worker, bool exiting);
