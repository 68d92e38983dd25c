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

#define LAST_THREAD_PERIOD_NS (100 * UT_NS_PER_MS)
#define MAIN_THREAD_PERIOD_NS (500 * UT_NS_PER_MS)

/* The C library ends a process when its last thread ends. Ours would keep it alive, with every
 * signal blocked, so a watcher thread calls exit() in its place. The watcher is needed only once we
 * have a thread and the main thread may have left, which a key's destructor reports. */
static struct {
    pthread_key_t main_key;
    bool has_key;
    atomic_bool has_threads, main_may_have_left, is_claimed, is_running;
    atomic_uint is_stopping;
    pthread_t thread;
} watcher;

static int create_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return -error;
}

static void *watch(void *unused)
{
    while (!watcher.is_stopping) {
        if (ut_should_end_process())
            exit(EXIT_SUCCESS);
        bool only_suspected = !watcher.has_key && !ut_main_thread_has_ended();
        ut_futex_wait(&watcher.is_stopping, false,
                      only_suspected ? MAIN_THREAD_PERIOD_NS : LAST_THREAD_PERIOD_NS);
    }
    return unused;
}

static void start_watcher_if_needed(void)
{
    if (watcher.main_may_have_left && watcher.has_threads &&
        !atomic_exchange(&watcher.is_claimed, true))
        watcher.is_running = create_thread(&watcher.thread, UT_EXIT_WATCHER_NAME, watch, NULL) == 0;
}

int ut_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    UT_KEEP_ERRNO;
    int error = create_thread(thread, name, run, argument);
    if (!error) {
        watcher.has_threads = true;
        start_watcher_if_needed();
    }
    return error;
}

static void on_main_thread_exit(void *unused)
{
    (void)unused;
    watcher.main_may_have_left = true;
    start_watcher_if_needed();
}

/* Only the main thread can set its own key. Where another thread loads the library, the watcher
 * starts with our first thread, and polls. */
void ut_exit_watcher_init(void)
{
    if (!watcher.has_key && gettid() == getpid())
        watcher.has_key = pthread_key_create(&watcher.main_key, on_main_thread_exit) == 0;
    watcher.main_may_have_left =
        !watcher.has_key || pthread_setspecific(watcher.main_key, &watcher) != 0;
    start_watcher_if_needed();
}

void ut_exit_watcher_after_fork(void)
{
    watcher.has_threads = watcher.is_claimed = watcher.is_running = false;
    ut_exit_watcher_init();
}

void ut_exit_watcher_fini(void)
{
    watcher.is_claimed = true;
    watcher.is_stopping = true;
    if (watcher.is_running && !pthread_equal(watcher.thread, pthread_self())) {
        ut_futex_wake(&watcher.is_stopping);
        pthread_join(watcher.thread, NULL);
    }
    if (watcher.has_key)
        pthread_key_delete(watcher.main_key);
    watcher.has_key = false;
}

static void futex_wait(atomic_uint *word, int operation, unsigned expected, uint64_t timeout_ns)
{
    UT_KEEP_ERRNO;
    /* The system call's own layout, whatever the width of the C library's time_t. */
    long timeout[2] = {(long)(timeout_ns / UT_NS_PER_S), (long)(timeout_ns % UT_NS_PER_S)};
    syscall(SYS_futex, word, operation, expected, timeout_ns == UT_FOREVER ? NULL : timeout);
}

void ut_futex_wait(atomic_uint *word, unsigned expected, uint64_t timeout_ns)
{
    futex_wait(word, FUTEX_WAIT_PRIVATE, expected, timeout_ns);
}

void ut_futex_wait_shared(atomic_uint *word, unsigned expected, uint64_t timeout_ns)
{
    futex_wait(word, FUTEX_WAIT, expected, timeout_ns);
}

void ut_futex_wake_shared(atomic_uint *word)
{
    UT_KEEP_ERRNO;
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

void ut_futex_wake(atomic_uint *word)
{
    UT_KEEP_ERRNO;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}
