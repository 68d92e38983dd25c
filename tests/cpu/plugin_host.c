/* Loads a plug-in, uses it from a thread that outlives it, and unloads it at once. With TRACED, the
 * host has scopes of its own. */
#include <dlfcn.h>

#include "scenario.h"

#ifndef TRACED
#define U_TRACE_DISABLE
#endif
#include <utrace/cpu.h>

static void *use_plugin(void *unused)
{
    for (int round = 0; round < 3; round++) {
        U_TRACE_SCOPE("host");
        void *plugin = dlopen(argument, RTLD_NOW);
        CHECK(plugin);
        ((void (*)(int))dlsym(plugin, "plugin_work"))(round);
        CHECK(dlclose(plugin) == 0);
        CHECK(!dlopen(argument, RTLD_NOW | RTLD_NOLOAD));
    }
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    argument = argv[1];
    return pthread_join(spawn(use_plugin), NULL);
}
