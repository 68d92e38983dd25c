#include "lookup.h"

#include <string.h>

#include "find_command.h"
#include "groups.h"
#include "next.h"

_Atomic ut_gl_function ut_gl_next[UT_GL_COMMAND_COUNT];

static void (*_Atomic before_storing)(void);

static void start(ut_gl_system_lookup lookup, void (*callback)(void))
{
    ut_gl_window_systems_init(lookup);
    before_storing = callback;
}

static ut_gl_function wrap(enum ut_gl_command command, ut_gl_function real)
{
    ut_gl_function none = NULL;
    atomic_compare_exchange_strong(&ut_gl_next[command], &none, real);
    return ut_gl_hooks[command];
}

ut_gl_function ut_gl_get_proc_address(const struct ut_gl_window_system *system, const char *name,
                                      ut_gl_function real)
{
    const enum ut_gl_command command = ut_gl_find_command(name);
    before_storing();
    if (!real || command == UT_GL_COMMAND_COUNT)
        return real;
    /* For a command of the other window system, one may return a stub that does nothing. */
    return strncmp(name, system == &ut_gl_glx ? "egl" : "glX", 3) == 0 ? real : wrap(command, real);
}

UT_GL_EXPORT const struct ut_gl_entry u_trace_gl_entry = {
    .start = start,
    .wrap = wrap,
    .scopes = &ut_gl_scopes,
};
