/* The one owner of fork, exit and unload for a copy of the library. No other file calls
 * pthread_atfork() or atexit(), or has a destructor: a component registers hooks here instead, and
 * they run in the order of enum ut_component. docs/architecture.md gives the reasons. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

/* A component may call those after it, and never those before it. So locks are taken in this order
 * before a fork, and at exit a component's last events still find the later ones working. The hooks
 * after a fork run in the opposite order. */
enum ut_component {
    UT_COMPONENT_INTERPOSER,
    UT_COMPONENT_GPU,
    UT_COMPONENT_PRINT,
    UT_COMPONENT_CAPTURE,
    UT_COMPONENT_SYSPROF,
    UT_COMPONENT_GPU_REGISTRY, /* the list of GPU queues, which the capture calls back into */
    UT_COMPONENT_LOG,
    UT_COMPONENT_COUNT,
};

/* Any hook may be NULL. None has to keep errno. */
struct ut_lifecycle_hooks {
    enum ut_component component;

    void (*before_fork)(void);
    void (*after_fork_in_parent)(void);

    /* Only the forking thread exists here, so this must not wait for any other. */
    void (*after_fork_in_child)(void);

    /* Runs once, early in exit(), while the program's drivers still work. Only
     * ut_lifecycle_schedule_exit() makes it early; without that it runs just before finish_exit. */
    void (*begin_exit)(void);

    /* Runs once, after the program's exit handlers and static destructors, or when a plug-in that
     * holds a static copy is unloaded. It ends the component's threads. */
    void (*finish_exit)(void);

    /* Private to lifecycle.c. */
    struct ut_lifecycle_hooks *next;
    atomic_bool is_registered;
};

UT_BEGIN_SHARED

/* `hooks` has static storage, in an object that is not unloaded before this copy of the library.
 * Registering the same hooks again does nothing. Thread safe; keeps errno. */
void ut_lifecycle_register(struct ut_lifecycle_hooks *hooks);

/* Makes the begin_exit hooks run before every exit handler that has been registered so far, such as
 * that of a driver which has just been loaded. Thread safe; keeps errno. */
void ut_lifecycle_schedule_exit(void);

UT_END_SHARED
