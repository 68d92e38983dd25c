/* The system's functions for the hooked commands. All of its libraries dispatch to the current
 * context, so it does not matter which of them a function came from. */
#pragma once

#include <stdatomic.h>

#include "gl_api.h"

/* An entry is set before the program gets its hook, and then never changes. */
extern __attribute__((visibility("hidden"))) _Atomic ut_gl_function ut_gl_next[UT_GL_COMMAND_COUNT];

#define UT_GL_NEXT(name) \
    ((PFN_##name)atomic_load_explicit(&ut_gl_next[UT_GL_##name], memory_order_relaxed))

/* Generated. */
extern const ut_gl_function ut_gl_hooks[UT_GL_COMMAND_COUNT];
