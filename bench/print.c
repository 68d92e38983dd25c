/* What it costs to write a GPU event as text, beside one fprintf() for each of the same lines. Ours
 * is all the work of the context's thread, reading timestamps included. Both write to /dev/null. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "null_gpu.h"

enum {
    EVENTS_PER_BATCH = 1000,
    EVENTS = 50 * EVENTS_PER_BATCH,
};

#define SHADER UINT64_C(0xfeed00000000)

static void record(void *context)
{
    struct u_trace ut;
    u_trace_init(&ut, context);
    for (int batch = 0; batch < EVENTS / EVENTS_PER_BATCH; batch++) {
        for (uint32_t i = 0; i < EVENTS_PER_BATCH; i += 2) {
            trace_start_draw(&ut, NULL, i, -3, SHADER + i);
            trace_end_draw(&ut, NULL);
        }
        u_trace_flush(&ut, NULL, U_TRACE_FRAME_UNKNOWN, false);
    }
    u_trace_fini(&ut);
}

static void retire(void *context, long events)
{
    (void)events;
    null_gpu_retire(context);
}

static void fprintf_text(void *file, long events)
{
    for (long i = 0; i < events; i += 2) {
        const uint32_t count = i % EVENTS_PER_BATCH;
        fprintf(file,
                "%016" PRIu64 " %+9d: start_draw: count=%u, base=%d, shader=0x%" PRIx64 ", \n",
                null_gpu_clock_ns += NULL_GPU_STEP_NS, NULL_GPU_STEP_NS, count, -3, SHADER + count);
        fprintf(file, "%016" PRIu64 " %+9d: end_draw\n", null_gpu_clock_ns += NULL_GPU_STEP_NS,
                NULL_GPU_STEP_NS);
    }
}

static void fprintf_csv(void *file, long events)
{
    for (long i = 0; i < events; i += 2) {
        const uint32_t count = i % EVENTS_PER_BATCH, batch = i / EVENTS_PER_BATCH;
        fprintf(file, "%u,%u,%" PRIu64 ",start_draw,count=%u, base=%d, shader=0x%" PRIx64 ", \n", 0,
                batch, null_gpu_clock_ns += NULL_GPU_STEP_NS, count, -3, SHADER + count);
        fprintf(file, "%u,%u,%" PRIu64 ",end_draw,\n", 0, batch,
                null_gpu_clock_ns += NULL_GPU_STEP_NS);
    }
}

static void fprintf_json(void *file, long events)
{
    for (long i = 0; i < events; i += 2) {
        const uint32_t count = i % EVENTS_PER_BATCH;
        fprintf(file,
                ",\n{\"event\": \"start_draw\", \"time_ns\": \"%016" PRIu64 "\", \"params\": "
                "{\"count\": \"%u\", \"base\": \"%d\", \"shader\": \"0x%" PRIx64 "\"}}",
                null_gpu_clock_ns += NULL_GPU_STEP_NS, count, -3, SHADER + count);
        fprintf(file,
                ",\n{\"event\": \"end_draw\", \"time_ns\": \"%016" PRIu64 "\", \"params\": {}}",
                null_gpu_clock_ns += NULL_GPU_STEP_NS);
    }
}

struct row {
    const char *name, *format;
    void (*baseline)(void *file, long events);
};

static void measure(const void *data)
{
    const struct row *row = data;
    FILE *file = fopen("/dev/null", "w");
    if (!file)
        exit(EXIT_FAILURE);
    struct u_trace_context context = {0};
    null_gpu_print_as(row->format);
    null_gpu_init(&context, false, NULL);

    record(&context);
    const struct bench_result result =
        bench_compare((struct bench_work){retire, record, &context},
                      (struct bench_work){row->baseline, NULL, file}, EVENTS);
    bench_row(row->name, result.ours, result.baseline, "ns", 0.33);
    u_trace_context_fini(&context);
    fclose(file);
}

int main(void)
{
    static const struct row rows[] = {
        {"Printing a GPU event as text, against `fprintf`", "print", fprintf_text},
        {"Printing it as CSV, against `fprintf`", "print_csv", fprintf_csv},
        {"Printing it as JSON, against `fprintf`", "print_json", fprintf_json},
    };
    for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++)
        bench_in_child(measure, &rows[i]);
    return 0;
}
