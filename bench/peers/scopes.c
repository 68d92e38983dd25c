/* What a scope costs with LTTng-UST and with sysprof's collector. lttng.sh and sysprof.sh run it
 * under a live recording. Usage: bench-peer-scopes lttng|sysprof */
#include <stdio.h>
#include <string.h>
#include <sysprof-capture.h>
#include <unistd.h>

#include "harness.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"

/* Each round fits in the peer's buffer, since a dropped event would flatter it. */
enum {
    LTTNG_ROUND = 50000,
    SYSPROF_ROUND = 1000,
    DRAIN_US = 50000
};

static __attribute__((noinline)) void lttng_scope(void)
{
    lttng_ust_tracepoint(bench, begin, 1);
    lttng_ust_tracepoint(bench, end);
}

static __attribute__((noinline)) void sysprof_scope(void)
{
    int64_t start = SYSPROF_CAPTURE_CURRENT_TIME;
    sysprof_collector_mark(start, SYSPROF_CAPTURE_CURRENT_TIME - start, "bench", "work", NULL);
}

static void run_lttng(void *data, long iterations)
{
    (void)data;
    for (long i = 0; i < iterations; i++)
        lttng_scope();
}

static void run_sysprof(void *data, long iterations)
{
    (void)data;
    for (long i = 0; i < iterations; i++)
        sysprof_scope();
}

static void let_it_drain(void *data)
{
    (void)data;
    usleep(DRAIN_US);
}

int main(int argc, char **argv)
{
    bool is_lttng = argc == 2 && strcmp(argv[1], "lttng") == 0;
    if (is_lttng ? !lttng_ust_tracepoint_enabled(bench, begin) : !sysprof_collector_is_active()) {
        fputs("bench-peer-scopes: the peer is not recording\n", stderr);
        return 1;
    }
    struct bench_work work = {is_lttng ? run_lttng : run_sysprof, let_it_drain, NULL};
    struct bench_result result =
        bench_compare(work, bench_floor, is_lttng ? LTTNG_ROUND : SYSPROF_ROUND);
    bench_row_in_floors(BENCH_SCOPE, result, BENCH_NO_BUDGET);
    return 0;
}
