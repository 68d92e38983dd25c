/* A traced program that dies, or lives on a hostile machine. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>

#include <utrace/capture.h>
#include <utrace/cpu.h>

#include "../cpu/scenario.h"

static void work(long scopes)
{
    errno = EDOM;
    for (long i = 0; i < scopes; i++) {
        U_TRACE_SCOPE("work");
    }
    CHECK(errno == EDOM);
}

static void *wait_in_scope(void *unused)
{
    pthread_setname_np(pthread_self(), "loader");
    U_TRACE_SCOPE("load level");
    pause_at("waiting");
    kill(getpid(), SIGUSR2);
    pause();
    return unused;
}

static void die(void)
{
    sigset_t ready;
    sigemptyset(&ready);
    sigaddset(&ready, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &ready, NULL);
    spawn(wait_in_scope);
    sigwaitinfo(&ready, NULL);

    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    U_TRACE_SCOPE("frame %d", 7);
    work(5000);
    U_TRACE_SCOPE("draw");
    if (strcmp(argument, "_exit") == 0)
        _exit(3);
    if (strcmp(argument, "exec") == 0)
        execl("/proc/self/exe", "victim", "results", "10", NULL);
    if (strcmp(argument, "abort") == 0)
        abort();
    raise(strcmp(argument, "segv") == 0 ? SIGSEGV : SIGKILL);
}

/* Says each hundredth scope that it has finished, until it is killed. */
static void *count_aloud(void *name)
{
    for (unsigned finished = 100;; finished += 100) {
        for (int i = 0; i < 100; i++) {
            U_TRACE_SCOPE("%s", (const char *)name);
        }
        CHECK(dprintf(STDOUT_FILENO, "%s %u\n", (const char *)name, finished) > 0);
        usleep(200);
    }
    return NULL;
}

static void until_killed(void)
{
    dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
    pthread_t second;
    CHECK(pthread_create(&second, NULL, count_aloud, "second") == 0);
    count_aloud("first");
}

static void results(void)
{
    work(number());
    puts("results intact");
}

static void paced(void)
{
    for (long done = 0; done < number(); done += 1000) {
        work(1000);
        usleep(1000);
    }
    puts("results intact");
}

static void in_two_halves(void)
{
    work(number());
    pause_at("halfway");
    results();
}

static void every_kind(void)
{
    static struct u_trace_flow flow;
    uint64_t track = u_trace_new_track("track");
    for (int i = 0; i < 3; i++) {
        U_TRACE_SCOPE("plain");
        U_TRACE_SCOPE("formatted %d", i);
        U_TRACE_SCOPE_FLOW("linked", &flow);
        U_TRACE_TIMESTAMP_BEGIN("timed", track, 0, CLOCK_MONOTONIC,
                                (uint64_t)flow.start_time + 10 * i);
        U_TRACE_TIMESTAMP_END("timed", track, CLOCK_MONOTONIC,
                              (uint64_t)flow.start_time + 10 * i + 5);
        U_TRACE_COUNTER("counter", i);
    }
    puts("results intact");
}

static void no_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3});
    results();
}

/* Every number that the library had now stands for a file of the program's. */
static void closes_descriptors(void)
{
    work(number());
    CHECK(u_trace_capture_flush() == 0);
    closefrom(3);
    int own = open("own.txt", O_WRONLY | O_CREAT, 0600);
    for (int fd = own + 1; fd < 300; fd++)
        CHECK(dup2(own, fd) == fd);
    CHECK(chdir("/") == 0);
    results();
}

static void scribbles(void)
{
    work(1000);
    pause_at("sound");
    /* In a buffer of 1 MB, the header lies two chunks before the first one. */
    char *chunk = (char *)u_trace_this_thread.chunk;
    uint32_t used = u_trace_this_thread.chunk->used;
    work(300);
    uint64_t random = (uint64_t)number() * 0x9e3779b97f4a7c15u + 1;
    for (int i = 0; i < 400; i++) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        long offset = i % 2 ? (long)(used + (random >> 40) % 7200)
                            : (long)((random >> 40) % 512) - 2L * 32768;
        chunk[offset] = (char)(random >> 32);
    }
    pause_at("scribbled");
    _exit(0);
}

/* Ends a scope as the inline path does, but with a stamp that lies days ahead. */
static void ends_in_the_future(void)
{
    work(1000);
    struct u_trace_chunk *chunk = u_trace_this_thread.chunk;
    struct u_trace_site site = {0};
    const uint64_t token = u_trace_scope_open_slow(0, &site, "", "damaged");
    u_trace_put_word_(chunk, chunk->used,
                      (u_trace_read_counter_() << 8) + (UINT64_C(1) << 58) + U_TRACE_RECORD_CLOSE_);
    u_trace_put_word_(chunk, chunk->used + 8, token);
    __atomic_store_n(&chunk->used, chunk->used + 16, __ATOMIC_RELEASE);
    _exit(0);
}

static void frames(void)
{
    U_TRACE_SCOPE("main loop");
    for (int frame = 0; frame < 60; frame++) {
        {
            U_TRACE_SCOPE("frame %d", frame);
            usleep(frame == 40 && strcmp(argument, "slow") == 0 ? 600000 : 20000);
        }
        U_TRACE_FRAME();
    }
    if (strcmp(argument, "asks") == 0)
        u_trace_capture_snapshot();
    if (strcmp(argument, "crashes") == 0)
        raise(SIGKILL);
    pause_at("done");
}

static void *churn(void *unused)
{
    static unsigned long serial;
    char name[32];
    snprintf(name, sizeof(name), "t%lu", serial);
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < 100; i++) {
        U_TRACE_SCOPE("item %lu", serial++);
        U_TRACE_SCOPE(name);
    }
    U_TRACE_COUNTER(name, 1);
    return unused;
}

static void soak(void)
{
    enum {
        PERIOD_NS = 5000000
    };
    U_TRACE_SCOPE("all day");
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    for (time_t end = next.tv_sec + number(); next.tv_sec < end;) {
        pthread_join(spawn(churn), NULL);
        U_TRACE_FRAME();
        /* A fixed pace, so that every window holds as much as any other. */
        next.tv_nsec = (next.tv_nsec + PERIOD_NS) % 1000000000;
        next.tv_sec += next.tv_nsec < PERIOD_NS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"die", die},
        {"until_killed", until_killed},
        {"results", results},
        {"paced", paced},
        {"in_two_halves", in_two_halves},
        {"every_kind", every_kind},
        {"no_descriptors", no_descriptors},
        {"closes_descriptors", closes_descriptors},
        {"scribbles", scribbles},
        {"ends_in_the_future", ends_in_the_future},
        {"frames", frames},
        {"soak", soak},
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
