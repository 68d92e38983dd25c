/* Calls every tracepoint of feature_tracepoints.py. With an argument, it is also a driver with a
 * Perfetto data source of its own. */
#include <cassert>

#include "../print/instant_gpu.h"
#include "sdk/perfetto.h"

#include "feature_perfetto.h"

extern "C" void record_other(struct u_trace *ut);
extern "C" INSTANT_GPU_MARKER(marker)

    static struct instant_gpu gpu;

static void report(feature_device *device, uint64_t ts_ns, uint16_t tp_idx,
                   const perfetto::protos::pbzero::GpuRenderStageEvent &event)
{
    assert(device == &gpu);
    printf("%" PRIu64 " %s%s\n", ts_ns, feature_names[tp_idx], event.text.c_str());
}

void on_begin_draw(feature_device *device, uint64_t ts_ns, uint16_t tp_idx, const void *,
                   const struct trace_xx_begin_draw *payload, const void *indirect)
{
    perfetto::protos::pbzero::GpuRenderStageEvent event;
    trace_payload_as_extra_xx_begin_draw(&event, payload, indirect);
    report(device, ts_ns, tp_idx, event);
}

void on_indirects(feature_device *device, uint64_t ts_ns, uint16_t tp_idx, const void *,
                  const struct trace_indirects *payload, const void *indirect)
{
    perfetto::protos::pbzero::GpuRenderStageEvent event;
    ((trace_payload_as_extra_func)&trace_payload_as_extra_indirects)(&event, payload, indirect);
    report(device, ts_ns, tp_idx, event);
}

void on_blobs(feature_device *device, uint64_t ts_ns, uint16_t tp_idx, const void *,
              const struct trace_blobs *payload, const void *indirect)
{
    perfetto::protos::pbzero::GpuRenderStageEvent event;
    trace_payload_as_extra_blobs(&event, payload, indirect);
    report(device, ts_ns, tp_idx, event);
}

static void record_arguments(struct u_trace *ut)
{
    trace_xx_begin_draw(ut, ut, 3, 0xfeed, -1);
    assert(gpu.last_flags == 0);
    trace_xx_end_draw(ut, ut, 4);
    assert(!(u_trace_enabled_types(ut->utctx) & U_TRACE_TYPE_REQUIRE_QUEUING) ||
           gpu.last_flags == (FEATURE_WAIT | FEATURE_FLUSH | U_TRACE_END_OF_PIPE));

    struct extent size = {640, 480}, tile = {32, 16};
    digest sum = {1, 0, 0, 0x10};
    trace_structs(ut, ut, size, &tile, sum, 1);

    const char unterminated[4] = {'w', 'x', 'y', 'z'};
    trace_strings(ut, ut, 4, "abcdef", unterminated, unterminated, "loud", nullptr);
    trace_strings(ut, ut, 100000, nullptr, "short", nullptr, "", "kept");
    trace_joined(ut, ut, "left", "right");

    uint64_t memory[2] = {7, UINT64_MAX};
    trace_indirects(ut, ut, {memory, 0}, 5, {memory, 8}, {&size, 0});
    trace_rare(ut, 2.5L, '"');
    trace_numbers(ut, ut, -128, -2, INT64_MIN, -7, UINT32_MAX, true);
    trace_repeated(ut, ut, 1);
    record_other(ut);

    struct {
        struct tiles tiles;
        uint64_t sizes[500];
    } layout = {{500}, {}};
    layout.sizes[499] = 77;
    trace_blobs(ut, ut, &layout.tiles, &tile, true);
    layout.sizes[499] = 0;
}

static void record_ranges(struct u_trace *ut)
{
    trace_open(ut, ut);
    trace_start_tile(ut, ut);
    trace_start_timer(ut, ut);
    trace_end_timer(ut, ut);
    trace_close(ut, ut);
    trace_begin_queue_annotation(ut, ut);
    trace_begin_region(ut, ut, 1, "shadows");
    trace_end_region(ut, ut);
    trace_start_region(ut, ut);
    trace_end_region(ut, ut);
    trace_end_queue_annotation(ut, ut, "world");
}

int main(int argc, char **)
{
    instant_gpu_init(&gpu);
    if (argc > 1)
        u_trace_perfetto_start();
    record_arguments(&gpu.trace);
    record_ranges(&gpu.trace);
    instant_gpu_submit(&gpu, true);
    instant_gpu_fini(&gpu);
}
