/* The callbacks of a driver that does next to nothing. Its GPU writes each timestamp at once. */
#pragma once

#include <stdlib.h>

#include <utrace/gpu.h>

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

static bool record_ts(struct u_trace *ut, void *cs, void *buffer, uint64_t offset, uint32_t flags)
{
    (void)ut, (void)cs, (void)flags;
    ((uint64_t *)buffer)[offset / sizeof(uint64_t)] = null_gpu_clock_ns += NULL_GPU_STEP_NS;
    return true;
}

static uint64_t read_ts(struct u_trace_context *context, void *buffer, uint64_t offset,
                        uint32_t flags, void *flush_data)
{
    (void)context, (void)flags, (void)flush_data;
    return ((const uint64_t *)buffer)[offset / sizeof(uint64_t)];
}
