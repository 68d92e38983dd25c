/* Where an exported command leads: to the function that its caller would have been bound to without
 * this library, or to the hook for that. Thread safe. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"
#include "entry.h"

/* For the commands that every object binds alike. */
extern _Atomic ut_gl_function ut_gl_linked[UT_GL_COMMAND_COUNT];

/* Never returns NULL: a command that nothing defines ends the process, as the linker would. */
ut_gl_function ut_gl_link(enum ut_gl_command command, const void *caller);

#define UT_GL_LINKED(name)                                                                \
    ((PFN_##name)(atomic_load_explicit(&ut_gl_linked[UT_GL_##name], memory_order_acquire) \
                      ?: ut_gl_link(UT_GL_##name, __builtin_return_address(0))))
