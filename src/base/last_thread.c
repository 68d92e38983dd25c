#include "base/last_thread.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"

#define CHECK_PERIOD_NS (100 * UT_NS_PER_MS)

static atomic_uint our_threads, unloading;
static atomic_bool main_has_left, watching, has_watcher;
static pthread_t watcher;
static pthread_key_t main_key;
static bool has_key;

/* The kernel counts threads exactly, where a list of them may miss one. The main thread stays in
 * the count, as a zombie. */
static bool only_ours_are_left(void)
{
    static const char count_label[] = "\nThreads:";
    char status[4096] = "";
    unsigned ours = our_threads;
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_zombie = read(fd, status, sizeof(status) - 1) > 0 && strstr(status, "\nState:\tZ");
    close(fd);
    const char *count = strstr(status, count_label);
    return is_zombie && count && ours == our_threads &&
           strtoul(count + strlen(count_label), NULL, 10) == ours + 1;
}

static void *watch(void *unused)
{
    while (!unloading) {
        if (only_ours_are_left())
            exit(EXIT_SUCCESS);
        ut_futex_wait(&unloading, false, CHECK_PERIOD_NS);
    }
    return unused;
}

static void watch_if_needed(void)
{
    if (main_has_left && our_threads && !atomic_exchange(&watching, true))
        has_watcher = ut_thread_start(&watcher, "utrace-exit", watch, NULL) == 0;
}

void ut_last_thread_enter(void)
{
    our_threads++;
    watch_if_needed();
}

void ut_last_thread_leave(void)
{
    our_threads--;
}

static void on_main_leaving(void *unused)
{
    (void)unused;
    main_has_left = true;
    watch_if_needed();
}

static void begin_process(void)
{
    our_threads = 0;
    main_has_left = watching = has_watcher = false;
    if (has_key && gettid() == getpid())
        pthread_setspecific(main_key, &main_key);
}

__attribute__((constructor(101))) static void on_load(void)
{
    has_key = pthread_key_create(&main_key, on_main_leaving) == 0;
    begin_process();
    pthread_atfork(NULL, NULL, begin_process);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    watching = true;
    unloading = true;
    if (has_key)
        pthread_key_delete(main_key);
    has_key = false;
    if (has_watcher && !pthread_equal(watcher, pthread_self())) {
        ut_futex_wake(&unloading);
        pthread_join(watcher, NULL);
    }
}
