/* Code as Mesa has it. */
#include <stdlib.h>

#include "util/perf/cpu_trace.h"

static void wait_for_image(struct mesa_trace_flow *flow)
{
    MESA_TRACE_FUNC_FLOW(flow);
    MESA_TRACE_FUNC_FLOW_IF(false, flow);
}

int main(void)
{
    util_cpu_trace_init();
    util_gpuvis_init();
    MESA_TRACE_FUNC();
    MESA_TRACE_FUNC_IF(false);
    struct mesa_trace_flow flow = {0, 0};
    {
        MESA_TRACE_SCOPE("image %d", 2);
        MESA_TRACE_SCOPE_IF(true, "acquire");
        MESA_TRACE_SCOPE_FLOW("present", &flow);
        MESA_TRACE_SCOPE_FLOW_IF(false, "never", &flow);
    }
    wait_for_image(&flow);
    MESA_TRACE_SET_COUNTER("counter", 1);
    util_perfetto_counter_set("counter", 2);

    uint64_t track = util_perfetto_new_track("presentation"), start = (uint64_t)flow.start_time;
    MESA_TRACE_TIMESTAMP_BEGIN("shown", track, util_perfetto_next_id(), CLOCK_MONOTONIC, start);
    MESA_TRACE_TIMESTAMP_END("shown", track, CLOCK_MONOTONIC, start + 700);
    util_perfetto_trace_begin("explicit");
    util_perfetto_trace_end();
    util_sysprof_end(util_sysprof_begin("sysprof alone"));
    util_gpuvis_begin("gpuvis\nalone");
    util_gpuvis_end();
    util_perfetto_thread_flush();
    return util_perfetto_is_tracing_enabled() && flow.id ? EXIT_SUCCESS : EXIT_FAILURE;
}
