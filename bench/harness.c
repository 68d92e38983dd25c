#include "harness.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 21
};

double bench_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline uint64_t read_counter(void)
{
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return (uint64_t)bench_now_ns();
#endif
}

__attribute__((noinline)) static void read_counter_twice(volatile uint64_t *ticks)
{
    ticks[0] = read_counter();
    ticks[1] = read_counter();
}

static void run_floor(void *data, long iterations)
{
    (void)data;
    volatile uint64_t ticks[2];
    for (long i = 0; i < iterations; i++)
        read_counter_twice(ticks);
}

const struct bench_work bench_floor = {.run = run_floor};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof(*values), compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double time_round(struct bench_work work, long iterations)
{
    double start = bench_now_ns();
    work.run(work.data, iterations);
    double elapsed = bench_now_ns() - start;
    if (work.settle)
        work.settle(work.data);
    return elapsed / (double)iterations;
}

double bench_time(struct bench_work work, long iterations)
{
    double rounds[1 + ROUNDS];
    for (int i = 0; i <= ROUNDS; i++)
        rounds[i] = time_round(work, iterations);
    return bench_median(rounds + 1, ROUNDS);
}

struct bench_result bench_compare(struct bench_work ours, struct bench_work baseline,
                                  long iterations)
{
    double our_rounds[1 + ROUNDS], baseline_rounds[1 + ROUNDS];
    for (int i = 0; i <= ROUNDS; i++) {
        baseline_rounds[i] = time_round(baseline, iterations);
        our_rounds[i] = time_round(ours, iterations);
    }
    return (struct bench_result){bench_median(our_rounds + 1, ROUNDS),
                                 bench_median(baseline_rounds + 1, ROUNDS)};
}

void bench_in_child(void (*measure)(const void *data), const void *data)
{
    const pid_t child = fork();
    if (child == 0) {
        measure(data);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0)
        exit(EXIT_FAILURE);
}

/* The names are those of Row in scripts/bench. No text here needs escaping. */
static void print_row(const char *name, double value, const char *unit, const char *baseline_key,
                      double baseline, const char *budget_key, double budget)
{
    printf("{\"name\": \"%s\", \"value\": %g, \"unit\": \"%s\"", name, value, unit);
    if (baseline_key)
        printf(", \"%s\": %g", baseline_key, baseline);
    if (budget != BENCH_NO_BUDGET)
        printf(", \"%s\": %g", budget_key, budget);
    puts("}");
    fflush(stdout);
}

void bench_row(const char *name, double ours, double baseline, const char *unit, double budget)
{
    print_row(name, ours, unit, "baseline", baseline, "at_most", budget);
}

void bench_row_in_floors(const char *name, struct bench_result result, double budget)
{
    print_row(name, result.ours, "ns", "floor", result.baseline, "at_most", budget);
}

void bench_row_at_most(const char *name, double ours, const char *unit, double limit)
{
    print_row(name, ours, unit, NULL, 0, "at_most", limit);
}

void bench_row_at_least(const char *name, double ours, const char *unit, double limit)
{
    print_row(name, ours, unit, NULL, 0, "at_least", limit);
}
