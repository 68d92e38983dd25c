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
    FLAT_OUT_BATCHES = 4000,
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

static void submit_batch(struct queue *queue)
{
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

static void submit(void *data, long events)
{
    struct queue *queue = data;
    for (; events > 0; events -= queue->events_per_batch)
        submit_batch(queue);
}

static void await_retirement(void *data)
{
    struct queue *queue = data;
    while (queue->retired < queue->flushed)
        sched_yield();
}

/* The other thread wakes after each burst, as in a game that submits once a frame. */
static struct bench_result in_bursts(struct queue *queue)
{
    return bench_compare((struct bench_work){submit, await_retirement, queue}, bench_floor,
                         BATCHES_IN_FLIGHT * queue->events_per_batch);
}

/* The other thread is always at work, on memory that this one is about to use again. Each batch is
 * timed by itself, so its cost includes a read of the clock. */
static struct bench_result flat_out(struct queue *queue)
{
    double total_ns = 0;
    for (int i = 0; i < FLAT_OUT_BATCHES; i++) {
        while (queue->flushed - queue->retired >= BATCHES_IN_FLIGHT)
            sched_yield();
        double before = bench_now_ns();
        submit_batch(queue);
        total_ns += bench_now_ns() - before;
    }
    await_retirement(queue);
    return (struct bench_result){total_ns / FLAT_OUT_BATCHES / (double)queue->events_per_batch,
                                 bench_time(bench_floor, 10000)};
}

static struct bench_result measure(struct bench_result (*pace)(struct queue *),
                                   long events_per_batch, bool recycle, uint32_t types)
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
        struct bench_result result = pace(&queue);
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
    const uint32_t print = U_TRACE_TYPE_PRINT;
    bench_row_at_most("GPU event, off", measure(in_bursts, 1000, false, 0).ours, "ns", 1);
    row("GPU event, batches of 1,000, in bursts", measure(in_bursts, 1000, false, print), 0.4);
    row("GPU event, batches of 1,000, flat out", measure(flat_out, 1000, false, print), 0.4);
    row("GPU event, batches of 8, in bursts", measure(in_bursts, 8, false, print), 4);
    row("GPU event, batches of 8, flat out", measure(flat_out, 8, false, print), 4);
    row("GPU event, batches of 8, recycled, in bursts", measure(in_bursts, 8, true, print), 1.5);
    row("GPU event, batches of 8, recycled, flat out", measure(flat_out, 8, true, print), 1.5);
    return 0;
}
