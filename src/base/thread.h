/* Background threads that stay out of the program's way. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define UT_FOREVER UINT64_MAX

UT_BEGIN_SHARED

/* Starts a joinable thread with all signals blocked. `name` starts with "utrace-" and has at most
 * 15 bytes. Such threads do not keep the process alive: if main() leaves through pthread_exit(),
 * the process exits soon after the program's last thread. 0, or a negative errno. */
int ut_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* Sleeps while *word is `expected`, for at most `timeout_ns`. May return early. Keeps errno. */
void ut_futex_wait(atomic_uint *word, unsigned expected, uint64_t timeout_ns);

/* Wakes every thread of this process that sleeps on `word`. Keeps errno. */
void ut_futex_wake(atomic_uint *word);

UT_END_SHARED

/* The same two, for a word in memory that another process shares. */
void ut_futex_wait_shared(atomic_uint *word, unsigned expected, uint64_t timeout_ns);
void ut_futex_wake_shared(atomic_uint *word);

/* For lifecycle.c alone: at load, in a forked child, and after all other threads were stopped. */
void ut_exit_watcher_init(void);
void ut_exit_watcher_after_fork(void);
void ut_exit_watcher_fini(void);
