#include "base/thread.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "base/last_thread.h"

struct task {
    void *(*run)(void *);
    void *argument;
};

static void *run_task(void *allocated)
{
    struct task task = *(struct task *)allocated;
    free(allocated);
    ut_last_thread_enter();
    void *result = task.run(task.argument);
    ut_last_thread_leave();
    return result;
}

int ut_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    UT_KEEP_ERRNO;
    struct task *task = malloc(sizeof(*task));
    if (!task)
        return -ENOMEM;
    *task = (struct task){run, argument};

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run_task, task);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        free(task);
    else
        pthread_setname_np(*thread, name);
    return -error;
}

void ut_futex_wait(atomic_uint *word, unsigned expected, uint64_t timeout_ns)
{
    UT_KEEP_ERRNO;
    /* The system call's own layout, whatever the width of the C library's time_t. */
    long timeout[2] = {(long)(timeout_ns / UT_NS_PER_S), (long)(timeout_ns % UT_NS_PER_S)};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
            timeout_ns == UT_FOREVER ? NULL : timeout);
}

void ut_futex_wake(atomic_uint *word)
{
    UT_KEEP_ERRNO;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}
