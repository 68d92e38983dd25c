/* Loads each argument as a plug-in with its own dependencies, and calls its main(). */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        int (*run)(void) = plugin ? dlsym(plugin, "main") : NULL;
        if (!run || run() != 0)
            return 1;
    }
    return 0;
}
