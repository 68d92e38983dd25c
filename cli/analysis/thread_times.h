/* How long threads ran and waited for a core, from samples of their totals. Zeroed means empty. */
#pragma once

#include "analysis/frames.h"

/* As a thread's id: the sum of all threads of its process. */
#define UT_ALL_THREADS (-1)

struct ut_thread_load {
    struct ut_process *process;
    int32_t tid;
    uint32_t track;                 /* the one that holds its scopes, or UINT32_MAX */
    bool feeds_gpu;                 /* it submits or presents */
    struct ut_thread_period latest; /* its `until_ns` is the last sample's time; the rest, totals */
    uint64_t running_ns, runnable_ns, sampled_ns; /* after start-up */
};

struct ut_sampled_period {
    struct ut_thread_load *thread;
    struct ut_thread_period times;
};

struct ut_thread_times {
    UT_VECTOR(struct ut_thread_load *) threads;
    struct ut_map by_id;
    UT_VECTOR(struct ut_sampled_period) periods; /* that wait to be tallied, oldest first */
    size_t ready;                                /* how many have waited for a round */
};

/* Finds or adds a thread. NULL past a limit. */
struct ut_thread_load *ut_thread_load_of(struct ut_thread_times *times, struct ut_process *process,
                                         int32_t tid);

/* Takes an INSTANT with the role THREAD_TIMES. */
void ut_thread_times_add(struct ut_thread_times *times, struct ut_process *process,
                         const struct ut_event *sample);

void ut_thread_times_fini(struct ut_thread_times *times);

/* The value of a numeric argument, or `otherwise`. */
uint64_t ut_event_number(const struct ut_event *event, struct ut_text name, uint64_t otherwise);

/* The value of a text argument, borrowed from the event; empty where there is none. */
struct ut_text ut_event_text(const struct ut_event *event, struct ut_text name);
