/* The lock that serialises every change of destinations, and flushes. Once the session has started,
 * no event takes it. */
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

/* Whether this thread holds the lock or is waiting for it. The holder can enter the library again,
 * through an allocator that has scopes or a signal handler that calls exit(), and must not then
 * wait for itself. */
bool ut_session_lock_is_held(void);

/* In a forked child: resets the lock, which a thread of the parent may have held. */
void ut_session_lock_after_fork(void);
