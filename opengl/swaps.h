/* Surfaces, which GLX calls drawables, and the swaps that end frames. Thread safe. */
#pragma once

#include "context.h"

/* What a swap's hook keeps while the command runs. */
struct ut_gl_swap {
    uintptr_t surface;
    uint32_t window; /* its number */
    bool ends_frame, has_interval;
    int interval;
};

struct ut_gl_swap ut_gl_begin_swap(uintptr_t handle);
void ut_gl_end_swap(const struct ut_gl_swap *swap, bool succeeded);

/* 0 is the current surface. */
void ut_gl_set_swap_interval(uintptr_t handle, int interval);

/* Call when the context has just been made current with it. */
void ut_gl_use_surface(struct ut_gl_context *self, uintptr_t handle);

void ut_gl_surface_remove(uintptr_t handle);

/* Call when a context that has drawn to it ends. Nothing says when an X window does. */
void ut_gl_surface_leave(uintptr_t handle);
