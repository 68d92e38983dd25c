/* What the interposer needs of GLX and of EGL. Each call is made only where it cannot fail, since
 * an X error ends the program and an EGL call replaces the thread's pending error. */
#pragma once

#include <stdbool.h>

#include "entry.h"

struct ut_gl_window_system {
    /* Returns the system's own function, never a hook. May return a stub for an unknown name. */
    ut_gl_function (*get_proc_address)(const char *name);

    /* For the current surface, right after a call with it has succeeded. */
    void (*query_size)(void *display, uintptr_t surface, uint32_t *width, uint32_t *height);

    /* Calls `run` while a context that is current nowhere is current, if that can be done without
     * a trace. `run` may be on another thread, for which the caller then waits. */
    void (*borrow)(void *display, void *context, void (*run)(void *data), void *data);

    /* Whether this thread's current context is still that one. May reset EGL's error. */
    bool (*is_current)(void *context);

    /* Has `closing` called before a display closes, where no hooked command says so. May be NULL.
     */
    void (*watch_display)(void *display, void (*closing)(void *display));
};

extern const struct ut_gl_window_system ut_gl_glx, ut_gl_egl;

/* Call before either is used. */
void ut_gl_window_systems_init(ut_gl_system_lookup lookup);
