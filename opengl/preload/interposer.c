#include "preload/interposer.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/keep_errno.h"
#include "preload/symbols.h"
#include "preload/variables.h"

static const struct ut_gl_entry *_Atomic entry;
static atomic_bool has_failed;

/* This library may have been preloaded through a symbolic link in another folder. */
static void *open_beside_this_library(void)
{
    struct ut_loaded_object ours;
    char path[PATH_MAX + sizeof(UT_GL_LIBRARY)];
    if (!ut_gl_object_at((const void *)ut_gl_interpose, &ours) || !realpath(ours.path, path))
        return NULL;
    memcpy(strrchr(path, '/') + 1, UT_GL_LIBRARY, sizeof(UT_GL_LIBRARY));
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void *find_in_system(const char *name)
{
    return ut_gl_find_in_system(name, NULL);
}

/* Threads that race here get the same library. A lock could deadlock with the dynamic linker's. */
static const struct ut_gl_entry *load(void)
{
    if (entry || has_failed)
        return entry;
    void *library = open_beside_this_library();
    const struct ut_gl_entry *found =
        library ? ut_gl_next_dlsym()(library, UT_GL_ENTRY_NAME) : NULL;
    if (found) {
        found->start(find_in_system, ut_gl_rebind_variables);
        entry = found;
    } else {
        const char *error = dlerror();
        if (!atomic_exchange(&has_failed, true))
            (void)fprintf(stderr, "utrace: OpenGL is not traced: %s\n",
                          error ? error : "cannot find " UT_GL_LIBRARY);
    }
    return entry;
}

ut_gl_function ut_gl_interpose(enum ut_gl_command command, ut_gl_function real)
{
    UT_KEEP_ERRNO;
    ut_gl_rebind_variables();
    if (!ut_gl_find_in_system(ut_gl_command_names[command], (const void *)real) || !load())
        return real;
    return entry->wrap(command, real);
}

UT_GL_EXPORT const struct ut_gl_scope_interface *utrace_gl_get_scope_interface(void);
const struct ut_gl_scope_interface *utrace_gl_get_scope_interface(void)
{
    return entry ? entry->scopes : NULL;
}
