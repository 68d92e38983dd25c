/* A write to a terminal or a pipe can block for ever, and ncurses has no way to avoid that. The
 * program must not wait for it, so a second thread keeps taking its events and its output then. The
 * two threads never run top's own code at the same time. Call these on the main thread. */
#pragma once

#include "base/thread.h"

struct ut_standby {
    /* Called again and again while the main thread is inside a write, and must not wait for long.
     */
    void (*work)(struct ut_standby *standby);
    pthread_mutex_t lock; /* the main thread holds it, except inside a write */
    pthread_t thread;
    atomic_uint is_stopping;
    atomic_bool is_wanted; /* the main thread is inside a write */
    bool is_running;
};

/* Set `work` first, and zero the rest. If the thread cannot start, the other calls do nothing. */
void ut_standby_start(struct ut_standby *standby);

/* Between these two, the caller must touch nothing that `work` uses. */
void ut_standby_begin_write(struct ut_standby *standby);
void ut_standby_end_write(struct ut_standby *standby);

void ut_standby_stop(struct ut_standby *standby);
