/* What the preloaded library and the interposer proper ask of each other. The first loads the
 * second from its own folder when the program first uses OpenGL, so both come from one build. */
#pragma once

#include "gl_api.h"
#include "gpu/gl_scope_interface.h"

#define UT_GL_EXPORT __attribute__((visibility("default")))
#define UT_GL_ENTRY_NAME "u_trace_gl_entry"

/* Returns the function of that name in the system's loaded OpenGL libraries or in those that they
 * depend on, or NULL. It never returns a hook. */
typedef void *(*ut_gl_system_lookup)(const char *name);

/* Each function is thread safe. */
struct ut_gl_entry {
    /* Comes before the others, and may be repeated. `before_storing` must be called whenever the
     * program is given a command's address, which it may store in a variable. */
    void (*start)(ut_gl_system_lookup lookup, void (*before_storing)(void));

    /* Returns the hook to call in place of `real`, which must stay loaded. */
    ut_gl_function (*wrap)(enum ut_gl_command command, ut_gl_function real);

    const struct ut_gl_scope_interface *scopes;
};
