#include "instant_gpu.h"

#include <stdlib.h>
#include <string.h>

static void *create_buffer(struct u_trace_context *context, uint64_t size)
{
    (void)context;
    return calloc(1, size);
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    (void)context;
    free(buffer);
}

static bool record_timestamp(struct u_trace *ut, void *cs, void *buffer, uint64_t offset,
                             uint32_t flags)
{
    struct instant_gpu *gpu = ut->utctx->pctx;
    (void)cs;
    memcpy((char *)buffer + offset, &gpu->clock_ns, sizeof(gpu->clock_ns));
    gpu->clock_ns += 100;
    gpu->last_flags = flags;
    return true;
}

static uint64_t read_timestamp(struct u_trace_context *context, void *buffer, uint64_t offset,
                               uint32_t flags, void *flush_data)
{
    (void)context;
    (void)flags;
    (void)flush_data;
    return ((const uint64_t *)buffer)[offset / sizeof(uint64_t)];
}

static void capture_data(struct u_trace *ut, void *cs, void *dst, uint64_t dst_offset, void *src,
                         uint64_t src_offset, uint32_t size)
{
    (void)ut;
    (void)cs;
    memcpy((char *)dst + dst_offset, (char *)src + src_offset, size);
}

static const void *get_data(struct u_trace_context *context, void *buffer, uint64_t offset,
                            uint32_t size)
{
    (void)context;
    (void)size;
    return (char *)buffer + offset;
}

void instant_gpu_init(struct instant_gpu *gpu)
{
    gpu->clock_ns = 1000;
    u_trace_context_init(&gpu->context, gpu, sizeof(uint64_t), 24, create_buffer, delete_buffer,
                         record_timestamp, read_timestamp, capture_data, get_data, NULL);
    u_trace_init(&gpu->trace, &gpu->context);
}

void instant_gpu_submit(struct instant_gpu *gpu, bool ends_frame)
{
    u_trace_flush(&gpu->trace, NULL, U_TRACE_FRAME_UNKNOWN, false);
    u_trace_context_process(&gpu->context, ends_frame);
    if (!u_trace_context_wait(&gpu->context, UINT64_C(30000000000)))
        abort();
}

void instant_gpu_fini(struct instant_gpu *gpu)
{
    u_trace_fini(&gpu->trace);
    u_trace_context_fini(&gpu->context);
}
