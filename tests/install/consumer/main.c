/* Submits three jobs to a make-believe GPU, on which job N takes N microseconds. */
#include <stdlib.h>
#include <string.h>
#include <utrace/cpu.h>
#include <utrace/gpu.h>

#include "job_tracepoints.h"

#ifdef WITH_MESA_HEADERS
#include "util/perf/cpu_trace.h"
#include "util/perf/u_trace.h"
#endif

static void *create_buffer(struct u_trace_context *context, uint64_t size_B)
{
    (void)context;
    return calloc(1, size_B);
}

static void delete_buffer(struct u_trace_context *context, void *buffer)
{
    (void)context;
    free(buffer);
}

static bool record_ts(struct u_trace *ut, void *gpu_clock, void *timestamps, uint64_t offset_B,
                      uint32_t flags)
{
    (void)ut, (void)flags;
    memcpy((char *)timestamps + offset_B, gpu_clock, sizeof(uint64_t));
    return true;
}

static uint64_t read_ts(struct u_trace_context *context, void *timestamps, uint64_t offset_B,
                        uint32_t flags, void *flush_data)
{
    (void)context, (void)flags, (void)flush_data;
    return ((const uint64_t *)timestamps)[offset_B / sizeof(uint64_t)];
}

int main(void)
{
    struct u_trace_context context;
    struct u_trace_context_params params = {
        .create_buffer = create_buffer,
        .delete_buffer = delete_buffer,
        .record_ts = record_ts,
        .read_ts = read_ts,
    };
    if (u_trace_context_init_with(&context, &params) != 0)
        return EXIT_FAILURE;

    struct u_trace ut;
    u_trace_init(&ut, &context);
    uint64_t gpu_clock = UINT64_C(1) << 40;
    for (unsigned id = 1; id <= 3; id++) {
        U_TRACE_SCOPE("job %u of %zu, %s, %lld, %.1f", id, (size_t)3, "small", -(1LL << 40), 0.5);
        trace_start_job(&ut, &gpu_clock, id);
        gpu_clock += UINT64_C(1000) * id;
        trace_end_job(&ut, &gpu_clock);
    }
    u_trace_flush(&ut, NULL, 0, false);
    u_trace_context_process(&context, true);
    u_trace_fini(&ut);
    u_trace_context_fini(&context);
    return EXIT_SUCCESS;
}
