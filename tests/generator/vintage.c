#include "../print/instant_gpu.h"
#include "vintage_tracepoints.h"

int main(void)
{
    struct instant_gpu gpu;
    int memory[] = {640, 480};
    const struct u_trace_address first = {memory, 0}, second = {memory, sizeof(int)};
    instant_gpu_init(&gpu);
    trace_flush(&gpu.trace, NULL, 0x1f, "full");
    trace_surface(&gpu.trace, NULL, memory);
    trace_silent(&gpu.trace, NULL, 1);
    trace_annotation(&gpu.trace, NULL, 3, "sky");
    trace_everyday_names(&gpu.trace, NULL, first, second, second, first);
    instant_gpu_submit(&gpu, true);
    instant_gpu_fini(&gpu);
    return 0;
}
