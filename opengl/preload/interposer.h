/* Loads the interposer proper, when the program first asks for one of the system's commands. */
#pragma once

#include "entry.h"

/* Returns the hook for `real`. Returns `real` itself if it is not the system's, or the interposer
 * cannot be loaded. Thread safe. */
ut_gl_function ut_gl_interpose(enum ut_gl_command command, ut_gl_function real);
