/* dlsym(), for programs that load OpenGL by hand. It is in every process that `record` starts. */
#include <dlfcn.h>

#include "find_command.h"
#include "preload/interposer.h"
#include "preload/symbols.h"

/* What a search of the global scope gives when it skips our export. */
static void *find_behind_export(void *handle, const char *name, const void *caller)
{
    void *found = ut_gl_find_global(name);
    return found || (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
               ? found
               : ut_gl_find_local(caller, name);
}

/* Returns ASK_NEXT to leave the lookup to the next dlsym(). */
#define ASK_NEXT ((void *)look_up)

static __attribute__((noinline)) void *look_up(void *handle, enum ut_gl_command command,
                                               const void *caller)
{
    const char *name = ut_gl_command_names[command];
    void *found = ut_gl_next_dlsym()(handle == RTLD_NEXT ? RTLD_DEFAULT : handle, name);
    if (!found)
        return ASK_NEXT;
    if (ut_gl_is_our_symbol(found) && !(found = find_behind_export(handle, name, caller)))
        return ut_gl_fail_lookup(name);
    /* Only the caller itself can search from its own place. It may find our export, which works. */
    return handle == RTLD_NEXT ? ASK_NEXT : (void *)ut_gl_interpose(command, (ut_gl_function)found);
}

UT_GL_EXPORT void *dlsym(void *handle, const char *name)
{
    const enum ut_gl_command command = ut_gl_find_command(name);
    if (command != UT_GL_COMMAND_COUNT) {
        void *found = look_up(handle, command, __builtin_return_address(0));
        if (found != ASK_NEXT)
            return found;
    }
    /* This must be a jump, since the return address says where RTLD_NEXT and RTLD_DEFAULT search.
     * So this library is always built with optimisation, and without sanitizers. */
    return ut_gl_next_dlsym()(handle, name);
}

/* AddressSanitizer refuses to start behind a preloaded library, which might replace malloc(). */
UT_GL_EXPORT const char *__asan_default_options(void); /* NOLINT: the sanitizer's name */
const char *__asan_default_options(void)               /* NOLINT */
{
    return "verify_asan_link_order=0";
}
