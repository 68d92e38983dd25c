/* What a GPU event costs the thread that records it, with a driver that does next to nothing. Each
 * batch is initialised, filled, flushed, handed over and finished, while another thread prints. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "harness.h"
#include "null_gpu.h"
#include "print_tracepoints.h"

enum {
    BATCHES_IN_FLIGHT = 64, /* as when a real GPU throttles its program */
    REPEATS = 9,
};

struct queue {
    struct u_trace_context context;
    long events_per_batch, flushed;
    _Alignas(64) atomic_long retired;
};

static void count_retired(struct u_trace_context *context, void *flush_data)
{
    (void)context;
    ((struct queue *)flush_data)->retired++;
}

static void draw(struct u_trace *ut, long events)
{
    for (uint32_t i = 0; i < events; i += 2) {
        trace_start_draw(ut, i, -3, UINT64_C(0xfeed00000000) + i);
        trace_end_draw(ut);
    }
}

static void submit(void *data, long events)
{
    struct queue *queue = data;
    for (; events > 0; events -= queue->events_per_batch) {
        struct u_trace ut;
        u_trace_init(&ut, &queue->context);
        draw(&ut, queue->events_per_batch);
        if (u_trace_has_points(&ut)) {
            u_trace_flush(&ut, queue, U_TRACE_FRAME_UNKNOWN, true);
            queue->flushed++;
        }
        u_trace_context_process(&queue->context, queue->flushed % 16 == 0);
        u_trace_fini(&ut);
    }
}

static void await_retirement(void *data)
{
    struct queue *queue = data;
    while (queue->retired < queue->flushed)
        sched_yield();
}

static struct bench_result measure(long events_per_batch, bool recycle, uint32_t types)
{
    struct queue queue = {.events_per_batch = events_per_batch};
    const struct u_trace_context_params params = {
        .create_buffer = create_buffer,
        .delete_buffer = delete_buffer,
        .record_ts = record_ts,
        .read_ts = read_ts,
        .delete_flush_data = count_retired,
        .recycle_buffers = recycle,
    };
    if (u_trace_context_init_with(&queue.context, &params) ||
        u_trace_context_set_outputs(&queue.context, types, "/dev/null"))
        exit(EXIT_FAILURE);

    double ours[REPEATS], floor[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        struct bench_result result =
            bench_compare((struct bench_work){submit, await_retirement, &queue}, bench_floor,
                          BATCHES_IN_FLIGHT * events_per_batch);
        ours[i] = result.ours;
        floor[i] = result.baseline;
    }
    u_trace_context_fini(&queue.context);
    return (struct bench_result){bench_median(ours, REPEATS), bench_median(floor, REPEATS)};
}

static void row(const char *name, struct bench_result result, double budget)
{
    bench_row(name, result.ours, result.baseline, "ns", budget);
}

int main(void)
{
    struct bench_result off = measure(1000, false, 0);
    row("GPU event, off", off, 1 / off.baseline);
    row("GPU event, batches of 1,000", measure(1000, false, U_TRACE_TYPE_PRINT), 0.4);
    row("GPU event, batches of 8", measure(8, false, U_TRACE_TYPE_PRINT), 4);
    row("GPU event, batches of 8, recycled buffers", measure(8, true, U_TRACE_TYPE_PRINT), 1.5);
    return 0;
}
