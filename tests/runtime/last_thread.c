/* main() leaves through pthread_exit(), and a thread loads a plug-in with a copy of the library and
 * outlives main(). With TRACED, the program has a copy too. */
#include <dlfcn.h>
#include <signal.h>

#include "../cpu/scenario.h"

#ifndef TRACED
#define U_TRACE_DISABLE
#endif
#include <utrace/cpu.h>

static pthread_t main_thread;

static void say_goodbye(void)
{
    puts("exit handler");
}

static void *use_plugin(void *unused)
{
    /* As utrace's own threads do, and as any thread does while it creates another. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    void *plugin = dlopen(argument, RTLD_NOW);
    CHECK(plugin);
    void (*work)(int) = (void (*)(int))dlsym(plugin, "plugin_work");
    work(0);
    CHECK(pthread_join(main_thread, NULL) == 0);
    /* Longer than a watcher's period, so that one which fires too early loses the last scope. */
    usleep(150000);
    work(1);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && atexit(say_goodbye) == 0);
    argument = argv[1];
    main_thread = pthread_self();
    U_TRACE_INSTANT("host");
    spawn(use_plugin);
    pthread_exit(NULL);
}
