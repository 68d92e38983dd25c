#include "capture/session_lock.h"

#include <errno.h>
#include <pthread.h>

#include <utrace/cpu.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static U_TRACE_THREAD_LOCAL_ bool is_held;

struct ut_session_guard ut_session_lock(void)
{
    struct ut_session_guard guard = {.kept_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    is_held = true;
    pthread_mutex_lock(&lock);
    return guard;
}

void ut_session_unlock(const struct ut_session_guard *guard)
{
    pthread_mutex_unlock(&lock);
    is_held = false;
    pthread_setcancelstate(guard->cancel_state, NULL);
    errno = guard->kept_errno;
}

bool ut_session_lock_is_held(void)
{
    return is_held;
}

void ut_session_lock_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
}
