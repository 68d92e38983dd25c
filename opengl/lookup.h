/* Hands out hooks: to the preloaded library, and to programs that call GetProcAddress. */
#pragma once

#include "window_system.h"

/* Returns what the program gets for `name`, for which the system has returned `real`. */
ut_gl_function ut_gl_get_proc_address(const struct ut_gl_window_system *system, const char *name,
                                      ut_gl_function real);
