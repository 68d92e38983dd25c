/* A GPU that runs each command as it is recorded. Its clock starts at 1000 and goes on by 100 for
 * each timestamp. Markers go to standard error. */
#pragma once

#include <stdarg.h>

#include "util/perf/u_trace.h"

U_TRACE_BEGIN_DECLS

struct instant_gpu {
    struct u_trace_context context;
    struct u_trace trace;
    uint64_t clock_ns;
    uint32_t last_flags;
};

void instant_gpu_init(struct instant_gpu *gpu);

/* Returns once the batch has retired. */
void instant_gpu_submit(struct instant_gpu *gpu, bool ends_frame);

void instant_gpu_fini(struct instant_gpu *gpu);

U_TRACE_END_DECLS

#define INSTANT_GPU_MARKER(name)                                                  \
    void name(struct u_trace_context *context, void *cs, const char *format, ...) \
    {                                                                             \
        va_list args;                                                             \
        (void)context;                                                            \
        (void)cs;                                                                 \
        va_start(args, format);                                                   \
        vfprintf(stderr, format, args);                                           \
        va_end(args);                                                             \
        fputc('\n', stderr);                                                      \
    }
