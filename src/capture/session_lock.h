/* The lock around all that starts and stops recordings. No event takes it once tracing has begun.
 */
#pragma once

#include <stdbool.h>

struct ut_session_guard {
    int kept_errno, cancel_state;
};

struct ut_session_guard ut_session_lock(void);
void ut_session_unlock(const struct ut_session_guard *guard);

/* A declaration: holds the lock, keeps errno and defers cancellation until its block ends. */
#define UT_LOCK_SESSION                                                                       \
    const struct ut_session_guard guard __attribute__((cleanup(ut_session_unlock), unused)) = \
        ut_session_lock()

/* Whether this thread holds it. What the holder calls may be traced itself, an allocator for one,
 * and a signal handler may call exit(). */
bool ut_session_lock_is_mine(void);

/* In a forked child: frees it from a thread that the child does not have. */
void ut_session_lock_forget(void);
