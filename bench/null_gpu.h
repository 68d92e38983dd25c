/* A driver that does next to nothing. Its GPU writes each timestamp at once.
 * With BENCH_MESA it is a driver for Mesa's own u_trace: see peers/mesa.sh. */
#pragma once

#include <stdlib.h>

#include "print_tracepoints.h"

#define NULL_GPU_START_NS UINT64_C(86400000000000)
#define NULL_GPU_STEP_NS 100

static uint64_t null_gpu_clock_ns = NULL_GPU_START_NS;

static void *create_buffer(struct u_trace_context *context, uint64_t size)
{
    (void)context;
    return malloc(size);
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    (void)context;
    free(buffer);
}

static inline void write_timestamp(void *buffer, uint64_t offset)
{
    ((uint64_t *)buffer)[offset / sizeof(uint64_t)] = null_gpu_clock_ns += NULL_GPU_STEP_NS;
}

/* Both libraries take `format`, a word of MESA_GPU_TRACES, once in a process. */
static inline void null_gpu_print_as(const char *format)
{
    setenv("MESA_GPU_TRACES", format, true);
    setenv("MESA_GPU_TRACEFILE", "/dev/null", true);
    setenv("UTRACE", format, true);
    setenv("UTRACE_FILE", "/dev/null", true);
}

#ifdef BENCH_MESA

static void record_ts(struct u_trace *ut, void *cs, void *buffer, uint64_t offset, uint32_t flags)
{
    (void)ut, (void)cs, (void)flags;
    write_timestamp(buffer, offset);
}

static uint64_t read_ts(struct u_trace_context *context, void *buffer, uint64_t offset,
                        void *flush_data)
{
    (void)context, (void)flush_data;
    return ((const uint64_t *)buffer)[offset / sizeof(uint64_t)];
}

/* Mesa cannot recycle buffers, so those rows have its only way beside them. */
static inline void null_gpu_init(struct u_trace_context *context, bool recycle,
                                 u_trace_delete_flush_data delete_flush_data)
{
    (void)recycle;
    u_trace_context_init(context, NULL, sizeof(uint64_t), 0, create_buffer, delete_buffer,
                         record_ts, read_ts, NULL, NULL, delete_flush_data);
}

static inline void null_gpu_retire(struct u_trace_context *context)
{
    u_trace_context_process(context, false);
    util_queue_finish(&context->queue);
}

#else

static bool record_ts(struct u_trace *ut, void *cs, void *buffer, uint64_t offset, uint32_t flags)
{
    (void)ut, (void)cs, (void)flags;
    write_timestamp(buffer, offset);
    return true;
}

static uint64_t read_ts(struct u_trace_context *context, void *buffer, uint64_t offset,
                        uint32_t flags, void *flush_data)
{
    (void)context, (void)flags, (void)flush_data;
    return ((const uint64_t *)buffer)[offset / sizeof(uint64_t)];
}

/* Without `recycle`, it starts as Mesa's drivers do. */
static inline void null_gpu_init(struct u_trace_context *context, bool recycle,
                                 u_trace_delete_flush_data delete_flush_data)
{
    if (!recycle) {
        u_trace_context_init(context, NULL, sizeof(uint64_t), 0, create_buffer, delete_buffer,
                             record_ts, read_ts, NULL, NULL, delete_flush_data);
        return;
    }
    const struct u_trace_context_params params = {
        .create_buffer = create_buffer,
        .delete_buffer = delete_buffer,
        .record_ts = record_ts,
        .read_ts = read_ts,
        .delete_flush_data = delete_flush_data,
        .recycle_buffers = true,
    };
    if (u_trace_context_init_with(context, &params) != 0)
        exit(EXIT_FAILURE);
}

static inline void null_gpu_retire(struct u_trace_context *context)
{
    if (!u_trace_context_wait(context, UINT64_C(60000000000)))
        exit(EXIT_FAILURE);
}

#endif
