#include "base/lifecycle.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/thread.h"

/* The C library never frees an exit handler, so a program that creates contexts all day must not
 * add one for each. */
enum {
    MAX_EXIT_HANDLERS = 32
};

/* Hooks are only ever added at the head, so a list that has been read stays valid. */
static struct ut_lifecycle_hooks *_Atomic registered;

/* Held from before a fork until after it. `prepared` is the list whose before_fork hooks have run;
 * another thread may register more meanwhile, and those hold no lock to release. */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
static struct ut_lifecycle_hooks *prepared;

enum step {
    BEFORE_FORK,
    AFTER_FORK_IN_PARENT,
    AFTER_FORK_IN_CHILD,
    BEGIN_EXIT,
    FINISH_EXIT
};

static bool was_prepared(const struct ut_lifecycle_hooks *wanted)
{
    const struct ut_lifecycle_hooks *hooks = prepared;
    while (hooks && hooks != wanted)
        hooks = hooks->next;
    return hooks != NULL;
}

static void run_hook(const struct ut_lifecycle_hooks *hooks, enum step step)
{
    void (*const by_step[])(void) = {hooks->before_fork, hooks->after_fork_in_parent,
                                     hooks->after_fork_in_child, hooks->begin_exit,
                                     hooks->finish_exit};
    bool missed_fork = step == AFTER_FORK_IN_CHILD && hooks->before_fork && !was_prepared(hooks);
    if (by_step[step] && !missed_fork)
        by_step[step]();
}

static void run_step(const struct ut_lifecycle_hooks *list, enum step step)
{
    UT_KEEP_ERRNO;
    bool in_reverse = step == AFTER_FORK_IN_PARENT || step == AFTER_FORK_IN_CHILD;
    for (unsigned i = 0; i < UT_COMPONENT_COUNT; i++) {
        enum ut_component component = in_reverse ? UT_COMPONENT_COUNT - 1 - i : i;
        for (const struct ut_lifecycle_hooks *hooks = list; hooks; hooks = hooks->next) {
            if (hooks->component == component)
                run_hook(hooks, step);
        }
    }
}

static void before_fork(void)
{
    pthread_mutex_lock(&fork_lock);
    prepared = registered;
    run_step(prepared, BEFORE_FORK);
}

static void after_fork_in_parent(void)
{
    run_step(prepared, AFTER_FORK_IN_PARENT);
    prepared = NULL;
    pthread_mutex_unlock(&fork_lock);
}

static void after_fork_in_child(void)
{
    ut_exit_watcher_after_fork();
    run_step(registered, AFTER_FORK_IN_CHILD);
    prepared = NULL;
    pthread_mutex_init(&fork_lock, NULL);
}

void ut_lifecycle_register(struct ut_lifecycle_hooks *hooks)
{
    static atomic_bool prepares_forks;
    UT_KEEP_ERRNO;
    if (atomic_exchange(&hooks->is_registered, true))
        return;
    /* A handler that is installed later runs earlier. Installed at load, ours could run after the
     * program's allocator has locked itself, and wait for a thread that is inside malloc(). */
    if (hooks->before_fork && !atomic_exchange(&prepares_forks, true))
        pthread_atfork(before_fork, after_fork_in_parent, NULL);
    hooks->next = registered;
    while (!atomic_compare_exchange_weak(&registered, &hooks->next, hooks))
        continue;
}

static void begin_exit(void)
{
    static atomic_bool has_run;
    if (!atomic_exchange(&has_run, true))
        run_step(registered, BEGIN_EXIT);
}

void ut_lifecycle_schedule_exit(void)
{
    static atomic_uint handlers;
    UT_KEEP_ERRNO;
    /* If this fails, on_unload() still runs the hooks. */
    if (handlers < MAX_EXIT_HANDLERS && atexit(begin_exit) == 0)
        handlers++;
}

/* 101 is the outermost priority, so the program's own constructors and destructors, which may
 * trace, all run between these two. */
__attribute__((constructor(101))) static void on_load(void)
{
    UT_KEEP_ERRNO;
    ut_exit_watcher_init();
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    UT_KEEP_ERRNO;
    begin_exit();
    run_step(registered, FINISH_EXIT);
    ut_exit_watcher_fini();
}
