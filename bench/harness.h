/* What the benchmarks share: the floor, medians and the rows that scripts/bench gathers.
 * For one thread at a time, except bench_now_ns() and bench_floor.run. */
#pragma once

#include <stddef.h>

/* A piece of work, timed in rounds. */
struct bench_work {
    void (*run)(void *data, long iterations);
    void (*settle)(void *data); /* untimed, after each round; may be NULL */
    void *data;
};

/* Two reads of the CPU's counter in a function call: the least that timing a range can cost. */
extern const struct bench_work bench_floor;

struct bench_result {
    double ours, baseline; /* median nanoseconds for an iteration */
};

double bench_now_ns(void);
/* Sorts `values`. */
double bench_median(double *values, size_t count);

/* The median nanoseconds for an iteration, after a round to warm up. */
double bench_time(struct bench_work work, long iterations);
/* The same for two, in alternate rounds, so that a change in the machine's speed hits both. */
struct bench_result bench_compare(struct bench_work ours, struct bench_work baseline,
                                  long iterations);

/* Runs `measure` in a child process, for settings that the library reads only once. Exits if the
 * child fails. */
void bench_in_child(void (*measure)(const void *data), const void *data);

/* Each call below prints one row for scripts/bench, as a line of JSON. A missed budget is no
 * failure, since the machine may be busy. A peer's row has the name of the row that it goes beside.
 */
#define BENCH_NO_BUDGET 0.0

/* `budget` is the highest ratio allowed. The name says what the baseline is. */
void bench_row(const char *name, double ours, double baseline, const char *unit, double budget);
/* The same where the baseline is bench_floor. */
void bench_row_in_floors(const char *name, struct bench_result result, double budget);
/* For figures that have a limit of their own instead of a baseline. */
void bench_row_at_most(const char *name, double ours, const char *unit, double limit);
void bench_row_at_least(const char *name, double ours, const char *unit, double limit);

/* The rows that peers have too. */
#define BENCH_SCOPE "CPU scope"
#define BENCH_FORMATTED_SCOPE "CPU scope named `upload %u bytes to %s`"
