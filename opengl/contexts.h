/* The life of contexts: their creation, the threads on which they are current, and their end.
 * Thread safe. A context for which memory runs out is not traced. */
#pragma once

#include "context.h"

/* Accepts a NULL `handle`, from a creation that failed. `shares_with` may be NULL too. */
void ut_gl_context_add(const struct ut_gl_window_system *system, void *display, void *handle,
                       void *shares_with);

/* Call these before the command. They read the last results, and so wait for the GPU. */
void ut_gl_context_destroy(void *handle);
void ut_gl_display_close(void *display);

/* What the hook of a command that makes a context current keeps while it runs. */
struct ut_gl_switch {
    struct ut_gl_context *from, *to;
    uintptr_t surface;
    bool is_ignored;
};

/* `handle` is NULL to release the current context. */
struct ut_gl_switch ut_gl_begin_switch(const struct ut_gl_window_system *system, void *handle,
                                       uintptr_t surface);
void ut_gl_end_switch(const struct ut_gl_switch *change, bool succeeded);
