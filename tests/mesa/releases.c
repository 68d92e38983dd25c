/* A driver and a window system as each Mesa writes them; MESA is 243, 250, 261, or 999 for the
 * development branch. This is compiled as C and as C++. */
#include <stdlib.h>
#include <string.h>

#include "util/perf/cpu_trace.h"
#include "util/perf/u_trace.h"
#include "util/perf/u_trace_priv.h"

#ifndef MESA
#define MESA 999
#endif

static void *create_buffer(struct u_trace_context *utctx, uint64_t size)
{
    (void)utctx;
    return calloc(1, size);
}

static void delete_buffer(struct u_trace_context *utctx, void *buffer)
{
    (void)utctx;
    free(buffer);
}

#ifndef RECORD_RESULT
#if MESA <= 261
#define RECORD_RESULT void
#else
#define RECORD_RESULT bool
#endif
#endif

static RECORD_RESULT record_ts(struct u_trace *ut, void *cs, void *buffer, uint64_t offset,
                               uint32_t flags)
{
    (void)ut, (void)flags;
    memcpy((char *)buffer + offset, cs, sizeof(uint64_t));
    return (RECORD_RESULT) true;
}

#ifndef OFFSET_TYPE
#define OFFSET_TYPE uint64_t
#endif

static uint64_t read_ts(struct u_trace_context *utctx, void *buffer, OFFSET_TYPE offset,
#if MESA > 250
                        uint32_t flags __attribute__((unused)),
#endif
                        void *flush_data)
{
    (void)utctx;
    return ((uint64_t *)buffer)[offset / sizeof(uint64_t)] + *(uint64_t *)flush_data;
}

static void trace_the_gpu(void)
{
    static struct u_tracepoint tracepoint;
    tracepoint.name = "blit";
    struct u_trace_context context;
    struct u_trace trace;
    uint64_t time = 1000, added = 7;
    u_trace_context_init(&context, NULL, 8, 0, create_buffer, delete_buffer, record_ts, read_ts,
                         NULL, NULL, NULL);
    u_trace_init(&trace, &context);
    u_trace_append(&trace, &time, &tracepoint);
    u_trace_flush(&trace, &added, 0, false);
    u_trace_context_process(&context, true);
    u_trace_flush(&trace, &added, 1, false);
    u_trace_fini(&trace);
    u_trace_context_fini(&context);
}

static void present(void)
{
#if MESA <= 250
    uint64_t flow = 0, *id = &flow;
#else
    struct mesa_trace_flow flow = {0, 0};
    const uint64_t *id = &flow.id;
#endif
    {
        MESA_TRACE_FUNC_FLOW(&flow);
    }
    util_perfetto_trace_begin_flow("commit", *id);
    util_perfetto_trace_end();

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t track = util_perfetto_new_track("display");
    uint64_t ns = (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
#if MESA == 243
    MESA_TRACE_TIMESTAMP_BEGIN("shown", track, *id, ns);
    MESA_TRACE_TIMESTAMP_END("shown", track, ns + 700);
#elif MESA <= 261
    MESA_TRACE_TIMESTAMP_BEGIN("shown", track, *id, CLOCK_MONOTONIC, ns);
    MESA_TRACE_TIMESTAMP_END("shown", track, CLOCK_MONOTONIC, ns + 700);
#else
    const perfetto_clock_id clock = CLOCK_MONOTONIC;
    util_perfetto_set_default_clock(clock);
    util_perfetto_trace_full_begin("shown", track, *id, clock, ns);
    util_perfetto_trace_full_end("shown", track, clock, ns + 700);
#endif
}

#define NO_CALLBACKS NULL, NULL, NULL, NULL, NULL, NULL, NULL

/* As Mesa's unit test does, with a file for each pair of arguments. */
static void print_without_callbacks(char **pairs)
{
    for (; *pairs; pairs += 2) {
        u_trace_state_reset();
        setenv("MESA_GPU_TRACES", pairs[0], 1);
        setenv("MESA_GPU_TRACEFILE", pairs[1], 1);
        struct u_trace_context context;
        struct u_trace trace;
        u_trace_context_init(&context, NULL, 8, 0, NO_CALLBACKS);
        u_trace_init(&trace, &context);
        for (int frame = 0; frame < 2; frame++) {
            u_trace_flush(&trace, NULL, (uint32_t)U_TRACE_FRAME_UNKNOWN, false);
            u_trace_context_process(&context, true);
        }
        u_trace_context_fini(&context);
    }
    u_trace_state_reset();
    _Exit(0); /* the reset alone must have completed the files */
}

int main(int argc, char **argv)
{
    if (argc > 1)
        print_without_callbacks(argv + 1);
    trace_the_gpu();
    present();
    return 0;
}
