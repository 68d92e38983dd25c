#include "preload/linked.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/keep_errno.h"
#include "preload/interposer.h"
#include "preload/symbols.h"

#define UNDEFINED_SYMBOL_STATUS 127

_Atomic ut_gl_function ut_gl_linked[UT_GL_COMMAND_COUNT];

/* An object that finds commands among its own dependencies. Two such plug-ins may be linked with
 * different implementations, such as the system's and OSMesa. */
struct plugin {
    struct plugin *next;
    struct ut_loaded_object object;
    _Atomic ut_gl_function linked[UT_GL_COMMAND_COUNT];
};

static struct plugin *_Atomic plugins;

static struct plugin *find_plugin(const void *caller)
{
    struct plugin *plugin = plugins;
    while (plugin &&
           ((uintptr_t)caller < plugin->object.start || (uintptr_t)caller >= plugin->object.end))
        plugin = plugin->next;
    return plugin;
}

static struct plugin *add_plugin(const void *caller)
{
    struct ut_loaded_object object;
    struct plugin *plugin = ut_gl_object_at(caller, &object) ? calloc(1, sizeof(*plugin)) : NULL;
    if (!plugin)
        return NULL;
    plugin->object = object;
    plugin->next = plugins;
    while (!atomic_compare_exchange_weak(&plugins, &plugin->next, plugin))
        continue;
    return plugin;
}

/* The dynamic linker does not know that the caller depends on this function's library. */
static void keep_loaded(const void *function)
{
    struct ut_loaded_object object;
    if (ut_gl_object_at(function, &object) && !dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD))
        dlerror();
}

/* A plug-in that jumps to a command, as its last step, leaves its own caller's address. */
static void *find_for_unknown_caller(const char *name, void *global)
{
    void *found = NULL;
    for (const struct plugin *plugin = plugins; plugin && !found; plugin = plugin->next)
        found = ut_gl_find_local((const void *)plugin->object.start, name); /* NOLINT */
    found = found ? found : global;
    found = found ? found : ut_gl_find_in_system(name, NULL);
    return found ? found : ut_gl_find_anywhere(name);
}

static __attribute__((noinline)) ut_gl_function resolve(enum ut_gl_command command,
                                                        const void *caller, struct plugin *plugin)
{
    UT_KEEP_ERRNO;
    const char *name = ut_gl_command_names[command];
    void *global = ut_gl_find_global(name);
    /* A library that became global later has most likely come after the caller was bound. Mesa's
     * GLX does that to its own, which has every command. */
    const bool is_for_all = global && ut_gl_was_loaded_at_start(global);
    void *real = is_for_all ? global : ut_gl_find_local(caller, name);
    if (!real && !(real = find_for_unknown_caller(name, global))) {
        (void)fprintf(stderr, "utrace: the program calls %s, which no loaded library has\n", name);
        _exit(UNDEFINED_SYMBOL_STATUS);
    }
    keep_loaded(real);
    const ut_gl_function target = ut_gl_interpose(command, (ut_gl_function)real);
    if (is_for_all)
        ut_gl_linked[command] = target;
    else if (plugin || (plugin = add_plugin(caller)))
        plugin->linked[command] = target;
    return target;
}

ut_gl_function ut_gl_link(enum ut_gl_command command, const void *caller)
{
    struct plugin *plugin = find_plugin(caller);
    const ut_gl_function known = plugin ? plugin->linked[command] : NULL;
    return known ? known : resolve(command, caller, plugin);
}
