/* What a GPU event costs the thread that records it, with a driver that does next to nothing. Each
 * batch is initialised, filled, flushed, handed over and finished, while another thread prints. */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "harness.h"
#include "null_gpu.h"

enum {
    BATCHES_IN_FLIGHT = 64, /* as when a real GPU throttles its program */
    REPEATS = 9,
};

struct queue {
    struct u_trace_context context;
    long events_per_batch, flushed;
    _Alignas(64) atomic_long retired;
};

static cpu_set_t allowed_cores;

/* On one core, the two threads would take turns and share a cache, which is the easy case. */
static void move_to_core(int ordinal)
{
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &allowed_cores) && ordinal-- == 0) {
            cpu_set_t only;
            CPU_ZERO(&only);
            CPU_SET(core, &only);
            sched_setaffinity(0, sizeof(only), &only);
        }
    }
}

static void count_retired(struct u_trace_context *context, void *flush_data)
{
    (void)context;
    ((struct queue *)flush_data)->retired++;
}

static void draw(struct u_trace *ut, long events)
{
    for (uint32_t i = 0; i < events; i += 2) {
        trace_start_draw(ut, NULL, i, -3, UINT64_C(0xfeed00000000) + i);
        trace_end_draw(ut, NULL);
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
static struct bench_result while_busy(struct queue *queue)
{
    const int batches = queue->events_per_batch < 100 ? 20000 : 1000;
    double total_ns = 0;
    for (int i = 0; i < batches; i++) {
        while (queue->flushed - queue->retired >= BATCHES_IN_FLIGHT)
            sched_yield();
        double before = bench_now_ns();
        submit_batch(queue);
        total_ns += bench_now_ns() - before;
    }
    await_retirement(queue);
    return (struct bench_result){total_ns / batches / (double)queue->events_per_batch,
                                 bench_time(bench_floor, 10000)};
}

struct row {
    const char *name;
    struct bench_result (*pace)(struct queue *queue);
    long events_per_batch;
    double budget;
    bool recycle;
};

static struct bench_result measure(const struct row *row)
{
    struct queue queue = {.events_per_batch = row->events_per_batch};
    sched_getaffinity(0, sizeof(allowed_cores), &allowed_cores);
    /* The retire thread starts by the first batch, and inherits this thread's core. */
    move_to_core(1);
    null_gpu_init(&queue.context, row->recycle, count_retired);
    submit_batch(&queue);
    await_retirement(&queue);
    move_to_core(0);

    double ours[REPEATS], floor[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        struct bench_result result = row->pace(&queue);
        ours[i] = result.ours;
        floor[i] = result.baseline;
    }
    u_trace_context_fini(&queue.context);
    return (struct bench_result){bench_median(ours, REPEATS), bench_median(floor, REPEATS)};
}

static void measure_off(const void *data)
{
    const struct row *row = data;
    bench_row_at_most(row->name, measure(row).ours, "ns", row->budget);
}

static void measure_on(const void *data)
{
    const struct row *row = data;
    null_gpu_print_as("print");
    bench_row_in_floors(row->name, measure(row), row->budget);
}

int main(void)
{
    static const struct row rows[] = {
        {"GPU event, batches of 1,000", in_bursts, 1000, 0.4, false},
        {"GPU event, batches of 1,000, retire thread busy", while_busy, 1000, 0.4, false},
        {"GPU event, batches of 8", in_bursts, 8, 2, false},
        {"GPU event, batches of 8, retire thread busy", while_busy, 8, 2, false},
        {"GPU event, batches of 8, busy, recycled buffers", while_busy, 8, 2, true},
    };
    bench_in_child(measure_off, &(struct row){"GPU event, off", in_bursts, 1000, 1, false});
    for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++)
        bench_in_child(measure_on, &rows[i]);
    return 0;
}
