/* A program of many processes, each of which makes ten scopes. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include <utrace/cpu.h>

#include "../cpu/scenario.h"

static void work(void)
{
    for (int i = 0; i < 10; i++) {
        U_TRACE_SCOPE("work");
    }
}

static void reap_all(void)
{
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

/* All of them come and go while the recorder is stopped. They do not run as root, which may have
 * any number of descriptors on their way. */
static void burst(void)
{
    const pid_t recorder = getppid();
    CHECK(kill(recorder, SIGSTOP) == 0);
    for (long i = 0; i < number(); i++) {
        if (fork() == 0) {
            CHECK(geteuid() != 0 || setuid(60000 + (uid_t)recorder % 5000) == 0);
            work();
            _exit(0);
        }
    }
    reap_all();
    CHECK(kill(recorder, SIGCONT) == 0);
}

/* All of them are alive, and have traced, while the test looks. */
static void idle(void)
{
    int ready[2], leave[2];
    char byte = 0;
    CHECK(pipe(ready) == 0 && pipe(leave) == 0);
    for (long i = 0; i < number(); i++) {
        if (fork() == 0) {
            close(leave[1]);
            work();
            CHECK(write(ready[1], &byte, 1) == 1 && read(leave[0], &byte, 1) == 0);
            _exit(0);
        }
        CHECK(read(ready[0], &byte, 1) == 1);
    }
    pause_at("idle");
    close(leave[1]);
    reap_all();
}

/* One process traces as usual. The other has only this many kilobytes of address space left. */
static void short_of_address_space(void)
{
    if (fork() == 0) {
        char pages[32] = "";
        CHECK(read(open("/proc/self/statm", O_RDONLY), pages, sizeof(pages) - 1) > 0);
        const rlim_t limit = (rlim_t)(strtol(pages, NULL, 10) * getpagesize() + number() * 1024);
        CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    }
    work();
    reap_all();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"burst", burst},
        {"idle", idle},
        {"short_of_address_space", short_of_address_space},
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
