/* The CPU rows of the budgets, through the shared library, with every event checked to be in the
 * file. Usage: bench-cpu_scopes UTRACE, in a scratch folder. */
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utrace/capture.h>
#include <utrace/cpu.h>

#include "harness.h"

#define TRACE "scopes.pftrace"
#define SCOPE_BUDGET 1.1
#define FORMATTED_BUDGET 1.3

enum {
    ROUND = 200000,
    FEW = 2,
    MANY = 20,
    SUSTAINED = 20000000, /* twelve times what the buffer holds */
};

static const char *utrace;
static _Atomic long made;

static __attribute__((noinline)) void plain_scope(void)
{
    U_TRACE_SCOPE("work");
    __asm__ volatile("");
}

static __attribute__((noinline)) void formatted_scope(unsigned size, const char *heap)
{
    U_TRACE_SCOPE("upload %u bytes to %s", size, heap);
    __asm__ volatile("");
}

static void run_off(void *data, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        U_TRACE_SCOPE("upload %ld bytes to %s", i, (const char *)data);
        __asm__ volatile("");
    }
}

static void run_plain(void *data, long iterations)
{
    (void)data;
    for (long i = 0; i < iterations; i++)
        plain_scope();
    made += iterations;
}

/* Every scope of a round has another name. */
static void run_formatted(void *data, long iterations)
{
    (void)data;
    for (long i = 0; i < iterations; i++)
        formatted_scope((unsigned)i, "vram");
    made += iterations;
}

#ifdef U_TRACE_FIBER_ENTER /* release 0.1, which scripts/bench may measure too, has no fibers */
/* Only what utrace adds to a switch. The one scope shows that the trace was whole. */
static void run_fiber(void *data, long iterations)
{
    static const char jobs[8];
    (void)data;
    for (long i = 0; i < iterations; i++) {
        U_TRACE_FIBER_ENTER(&jobs[i % 8], "physics job");
        __asm__ volatile("");
        U_TRACE_FIBER_LEAVE();
    }
    run_plain(NULL, 1);
}
#endif

static void settle(void *data)
{
    (void)data;
    u_trace_capture_flush();
}

static _Noreturn void fail(const char *problem)
{
    fprintf(stderr, "bench-cpu_scopes: %s\n", problem);
    exit(1);
}

static void start_capture(void)
{
    made = 0;
    if (u_trace_capture_start(TRACE) != 0)
        fail("cannot start a capture");
}

/* Returns what it wrote to the descriptor `fd`, until the next call. */
static const char *run_utrace(char *const argv[], int fd)
{
    FILE *output = tmpfile();
    if (!output)
        fail("cannot make a file");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), fd);
    pid_t child;
    int status;
    if (posix_spawn(&child, utrace, &actions, NULL, argv, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        fail("utrace failed");
    posix_spawn_file_actions_destroy(&actions);

    static char text[1 << 16];
    rewind(output);
    text[fread(text, 1, sizeof(text) - 1, output)] = 0;
    fclose(output);
    return text;
}

static long number_after(const char *text, const char *key)
{
    const char *found = text ? strstr(text, key) : NULL;
    return found ? strtol(found + strlen(key), NULL, 10) : -1;
}

/* Each benchmark has one kind of scope, so its report has one range. */
static long count_in_file(void)
{
    const char *json =
        run_utrace((char *[]){"utrace", "report", "--json", TRACE, NULL}, STDOUT_FILENO);
    return number_after(strstr(json, "\"ranges\""), "\"count\":");
}

/* Returns the file's size. */
static double check_capture(void)
{
    struct stat status;
    if (u_trace_capture_stop() != 0 || stat(TRACE, &status) != 0 || count_in_file() != made)
        fail("the file lacks scopes that were made");
    unlink(TRACE);
    return (double)status.st_size;
}

static void row_beside_floor(const char *name, struct bench_work work, long iterations,
                             double budget)
{
    start_capture();
    struct bench_result result = bench_compare(work, bench_floor, iterations);
    check_capture();
    bench_row_in_floors(name, result, budget);
}

struct crowd {
    struct bench_work work;
    int threads;
    long iterations;
    _Atomic long long cpu_ns;
};

static long long cpu_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *crowd_member(void *data)
{
    struct crowd *crowd = data;
    long long before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    crowd->work.run(crowd->work.data, crowd->iterations);
    crowd->cpu_ns += cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before;
    return NULL;
}

/* CPU time, since there may be more threads than cores. */
static double time_crowd(struct bench_work work, int threads)
{
    struct crowd crowd = {
        .work = work, .threads = threads, .iterations = FEW * ROUND * 2 / threads};
    pthread_t members[MANY];
    for (int i = 0; i < threads; i++)
        pthread_create(&members[i], NULL, crowd_member, &crowd);
    for (int i = 0; i < threads; i++)
        pthread_join(members[i], NULL);
    settle(NULL);
    return (double)crowd.cpu_ns / (double)(crowd.iterations * threads);
}

static void row_of_crowd(const char *name, int threads)
{
    double ours[11], floor[11];
    start_capture();
    for (size_t round = 0; round < 11; round++) {
        ours[round] = time_crowd((struct bench_work){run_plain, NULL, NULL}, threads);
        floor[round] = time_crowd(bench_floor, threads);
    }
    check_capture();
    bench_row_in_floors(
        name, (struct bench_result){bench_median(ours, 11), bench_median(floor, 11)}, SCOPE_BUDGET);
}

static double bytes_at_a_million_a_second(void)
{
    start_capture();
    for (double start = bench_now_ns(); made < 1000000;) {
        run_plain(NULL, 1);
        while (bench_now_ns() - start < (double)made * 1000)
            continue;
    }
    return check_capture() / (double)made;
}

/* Makes scopes at a steady pace, so it is the drain that is on trial. Returns the millions that
 * reached the file in a second, or 0 if any was lost. */
static double sustain(double millions_per_second)
{
    start_capture();
    double start = bench_now_ns();
    while (made < SUSTAINED) {
        run_plain(NULL, 1000);
        while (bench_now_ns() - start < (double)made * 1e3 / millions_per_second)
            continue;
    }
    settle(NULL);
    double elapsed_ns = bench_now_ns() - start;
    bool whole = u_trace_capture_stop() == 0 && count_in_file() == made;
    unlink(TRACE);
    return whole ? SUSTAINED * 1e3 / elapsed_ns : 0;
}

static void row_sustained(void)
{
    static const double paces[] = {30, 25, 21, 16, 12, 8, 4};
    double rate = 0;
    for (size_t i = 0; i < sizeof(paces) / sizeof(paces[0]) && rate == 0; i++)
        rate = sustain(paces[i]);
    bench_row_at_least("CPU scopes from one thread, written without a loss", rate, "million/s", 20);
}

/* Where counter reads are slow, one thread cannot make scopes as fast as the drain takes them. So
 * this gives the drain's own limit, from its CPU time. During a backlog it does not compress. */
static void row_of_drain(void)
{
    setenv("UTRACE_COMPRESS", "0", true);
    start_capture();
    unsetenv("UTRACE_COMPRESS");
    struct crowd producer = {.work.run = run_plain, .iterations = 5L * ROUND};
    const long long before = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
    while (made < SUSTAINED / 2) {
        crowd_member(&producer);
        settle(NULL);
    }
    const long long drain_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - before - producer.cpu_ns;
    check_capture();
    bench_row_at_least("CPU scopes written, by the writer's own CPU time",
                       (double)made * 1e3 / (double)drain_ns, "million/s", 20);
}

static void let_recorder_drain(void *data)
{
    (void)data;
    usleep(30000);
}

static void be_recorded(void)
{
    struct bench_result result =
        bench_compare((struct bench_work){run_plain, let_recorder_drain, NULL}, bench_floor, ROUND);
    bench_row_in_floors("CPU scope, under `utrace record`", result, SCOPE_BUDGET);
    fprintf(stderr, "scopes made: %ld\n", (long)made);
}

static void row_under_recorder(char *self)
{
    const char *said = run_utrace(
        (char *[]){"utrace", "record", "-o", TRACE, "--", self, "--recorded", NULL}, STDERR_FILENO);
    made = number_after(said, "scopes made: ");
    check_capture();
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("usage: bench-cpu_scopes UTRACE");
    if (strcmp(argv[1], "--recorded") == 0) {
        be_recorded();
        return 0;
    }
    utrace = argv[1];
    bench_row_at_most("CPU scope, off",
                      bench_time((struct bench_work){run_off, NULL, "vram"}, 10L * ROUND), "ns", 1);
    row_beside_floor(BENCH_SCOPE, (struct bench_work){run_plain, settle, NULL}, ROUND,
                     SCOPE_BUDGET);
    row_under_recorder(argv[0]);
    row_of_crowd("CPU scope, 2 threads at once", FEW);
    row_of_crowd("CPU scope, 20 threads at once", MANY);
    row_beside_floor(BENCH_FORMATTED_SCOPE, (struct bench_work){run_formatted, settle, NULL}, ROUND,
                     FORMATTED_BUDGET);
#ifdef U_TRACE_FIBER_ENTER
    row_beside_floor("Fiber switch: an enter and a leave",
                     (struct bench_work){run_fiber, settle, NULL}, ROUND, BENCH_NO_BUDGET);
#endif
    row_sustained();
    row_of_drain();
    bench_row_at_most("CPU scope in the file, at a million a second", bytes_at_a_million_a_second(),
                      "bytes", 8);
    return 0;
}
