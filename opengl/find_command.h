/* Finds a hooked command by its name. */
#pragma once

#include "gl_api.h"

/* Returns UT_GL_COMMAND_COUNT for any other name. Calls nothing in the C library, because a
 * sanitizer calls dlsym() while its own strcmp() does not work yet. */
enum ut_gl_command ut_gl_find_command(const char *name);
