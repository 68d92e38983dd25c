/* A driver as Mesa's are, with a data source of its own. It records one command buffer before a
 * recording starts and one after, and submits both during it. */
#include <stdio.h>
#include <unistd.h>

#include "util/perf/cpu_trace.h"
#include "util/perf/u_trace.h"

#include "../gpu/fake_gpu.h"
#include "gpu_tracepoints.h"

static void record(struct fake_stream *stream, struct fake_gpu *gpu, const char *label)
{
    fake_stream_init(stream, gpu);
    trace_start_annotation(&stream->trace, stream);
    trace_end_annotation(&stream->trace, stream, label);
}

int main(void)
{
    static struct fake_gpu gpu;
    util_cpu_trace_init();
    struct u_trace_context_params params = fake_params(&gpu);
    params.data_source_suffix = "msm";
    fake_start(&gpu, &params);

    struct fake_stream streams[2];
    record(&streams[0], &gpu, "before");
    puts("ready");
    (void)fflush(stdout);
    while (!u_trace_perfetto_active(&gpu.context))
        usleep(1000);
    record(&streams[1], &gpu, "during");

    for (int i = 0; i < 2; i++) {
        fake_submit(&streams[i], true);
        fake_stream_fini(&streams[i]);
    }
    fake_stop(&gpu);
    return 0;
}
