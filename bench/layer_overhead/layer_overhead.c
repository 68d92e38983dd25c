/* The time of a frame, and of recording a command, under the layer, against a program that writes
 * and reads the same timestamps itself.
 *
 * Both draw the same frame, on two instances in one process. Each row has a process of its own,
 * since the layer reads its settings once. VK_ADD_LAYER_PATH must lead to the layer. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "vkx.h"

#include "blend.comp.h"
#include "shade.frag.h"
#include "shade.vert.h"

enum {
    PASSES = 4,
    DRAWS_PER_PASS = 16,
    DISPATCHES = 4,
    GROUPS = 512,
    MAX_TIMESTAMPS = 2 * (1 + 2 * PASSES + DISPATCHES),
    FRAMES = 400,
    COMMANDS = 1000,
};

#define SIZE ((VkExtent2D){256, 256})
#define TRACE "layer_overhead.pftrace"
#define BUDGET 1.03

struct row {
    const char *name;
    bool traced, recorded_once;
};

struct program {
    struct vkx vk;
    struct vkx_target target;
    struct vkx_buffer buffer;
    struct vkx_bindings bindings;
    VkPipeline graphics, compute;
    VkCommandBuffer commands;
    VkFence fence;
    bool recorded, recorded_once;

    VkQueryPool queries; /* where it times itself */
    uint32_t query_count;
    bool flushes;
};

static void create_program(struct program *program, const struct row *row, bool times_itself)
{
    *program = (struct program){.recorded_once = row->recorded_once};
    struct vkx *vk = &program->vk;
    vkx_create_instance(vk, VK_API_VERSION_1_1, NULL);
    vkx_create_device(vk, NULL, NULL);
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(vk->physical_device, &properties);
    program->flushes = times_itself && properties.vendorID == VK_VENDOR_ID_MESA &&
                       properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    program->target = vkx_create_target(
        vk, (struct vkx_image_info){.format = VK_FORMAT_R8G8B8A8_UNORM, .size = SIZE},
        VK_IMAGE_LAYOUT_GENERAL);
    program->buffer =
        vkx_create_buffer(vk, sizeof(float) * GROUPS * 64, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    program->bindings =
        vkx_create_bindings(vk, 0, &(struct vkx_binding){.buffer = program->buffer.handle}, 1);
    program->graphics = vkx_create_graphics_pipeline(
        vk, (struct vkx_graphics_info){VKX_SPIRV(shade_vert), VKX_SPIRV(shade_frag),
                                       program->bindings.layout, SIZE,
                                       .render_pass = program->target.render_pass});
    program->compute =
        vkx_create_compute_pipeline(vk, program->bindings.layout, VKX_SPIRV(blend_comp));
    program->commands = vkx_allocate_commands(vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);

    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VKX_CHECK(vkCreateFence(vk->device, &fence, NULL, &program->fence));
    const VkQueryPoolCreateInfo queries = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = MAX_TIMESTAMPS,
    };
    if (times_itself)
        VKX_CHECK(vkCreateQueryPool(vk->device, &queries, NULL, &program->queries));
}

static void destroy_program(struct program *program)
{
    struct vkx *vk = &program->vk;
    vkDestroyQueryPool(vk->device, program->queries, NULL);
    vkDestroyFence(vk->device, program->fence, NULL);
    vkDestroyPipeline(vk->device, program->graphics, NULL);
    vkDestroyPipeline(vk->device, program->compute, NULL);
    vkx_destroy_bindings(vk, &program->bindings);
    vkx_destroy_buffer(vk, &program->buffer);
    vkx_destroy_target(vk, &program->target);
    vkx_destroy(vk);
}

static void stamp(struct program *program, VkPipelineStageFlagBits stage)
{
    if (program->queries)
        vkCmdWriteTimestamp(program->commands, stage, program->queries, program->query_count++);
}

static void start_range(struct program *program)
{
    stamp(program, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
}

/* Without this, lavapipe takes a start's timestamp after the work, which then measures nothing. */
static void flush_starts(struct program *program)
{
    if (program->flushes)
        vkCmdPipelineBarrier(program->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                             VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
}

static void end_range(struct program *program)
{
    stamp(program, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

static void record_pass(struct program *program)
{
    VkCommandBuffer commands = program->commands;
    vkx_begin_label(&program->vk, commands, "geometry");
    start_range(program);
    start_range(program);
    flush_starts(program);
    vkx_begin_pass(commands, &program->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program->graphics);
    for (uint32_t i = 0; i < DRAWS_PER_PASS; i++)
        vkCmdDraw(commands, 3, 1, 0, i);
    vkCmdEndRenderPass(commands);
    end_range(program);
    end_range(program);
    vkx_end_label(&program->vk, commands);
}

static void record_frame(struct program *program)
{
    VkCommandBuffer commands = program->commands;
    vkx_begin_commands(commands, 0);
    program->query_count = 0;
    if (program->queries)
        vkCmdResetQueryPool(commands, program->queries, 0, MAX_TIMESTAMPS);
    start_range(program);
    for (int i = 0; i < PASSES; i++)
        record_pass(program);

    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program->compute);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, program->bindings.layout, 0,
                            1, &program->bindings.set, 0, NULL);
    for (int i = 0; i < DISPATCHES; i++) {
        start_range(program);
        flush_starts(program);
        vkCmdDispatch(commands, GROUPS, 1, 1);
        end_range(program);
        vkx_barrier(commands);
    }
    end_range(program);
    VKX_CHECK(vkEndCommandBuffer(commands));
    program->recorded = true;
}

static double time_frame(struct program *program)
{
    const double start_ns = bench_now_ns();
    VkDevice device = program->vk.device;
    if (!program->recorded || !program->recorded_once)
        record_frame(program);
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &program->commands,
    };
    VKX_CHECK(vkQueueSubmit(program->vk.queue, 1, &submit, program->fence));
    VKX_CHECK(vkWaitForFences(device, 1, &program->fence, VK_TRUE, UINT64_MAX));
    VKX_CHECK(vkResetFences(device, 1, &program->fence));

    uint64_t times[MAX_TIMESTAMPS];
    if (program->queries)
        VKX_CHECK(vkGetQueryPoolResults(device, program->queries, 0, program->query_count,
                                        sizeof(times), times, sizeof(times[0]),
                                        VK_QUERY_RESULT_64_BIT));
    return bench_now_ns() - start_ns;
}

/* The layer's threads work on after a frame, so each is timed behind another of its own kind. */
static double time_steady_frame(struct program *program)
{
    time_frame(program);
    return time_frame(program);
}

/* The first has no layer, and takes timestamps itself where the second is traced. */
static void create_programs(struct program *baseline, struct program *ours, const struct row *row)
{
    unsetenv("VK_INSTANCE_LAYERS");
    create_program(baseline, row, row->traced);
    if (row->traced)
        setenv("UTRACE_PFTRACE", TRACE, true);
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_UTRACE_gpu", true);
    create_program(ours, row, false);
}

static void destroy_programs(struct program *baseline, struct program *ours, const struct row *row)
{
    destroy_program(ours);
    destroy_program(baseline);
    if (row->traced && remove(TRACE) != 0) {
        fputs("layer_overhead: the layer wrote no trace; is VK_ADD_LAYER_PATH set?\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static void measure_frames(const void *data)
{
    const struct row *row = data;
    struct program baseline, ours;
    create_programs(&baseline, &ours, row);
    /* The machine's speed drifts, so each frame is compared with its neighbour. */
    double ours_ns[FRAMES], ratios[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        ours_ns[i] = time_steady_frame(&ours);
        ratios[i] = ours_ns[i] / time_steady_frame(&baseline);
    }
    destroy_programs(&baseline, &ours, row);
    const double ours_us = bench_median(ours_ns, FRAMES) / 1e3;
    bench_row(row->name, ours_us, ours_us / bench_median(ratios, FRAMES), "us", BUDGET);
}

/* Single commands. These are recorded and never submitted. */

static void restart_recording(void *data)
{
    struct program *program = data;
    VKX_CHECK(vkEndCommandBuffer(program->commands));
    vkx_begin_commands(program->commands, 0);
}

static void record_small_pass(struct program *program, long draws)
{
    program->query_count = 0;
    start_range(program);
    flush_starts(program);
    vkx_begin_pass(program->commands, &program->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(program->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program->graphics);
    for (long i = 0; i < draws; i++)
        vkCmdDraw(program->commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(program->commands);
    end_range(program);
}

static void record_draws(void *program, long count)
{
    record_small_pass(program, count);
}

static void record_passes(void *program, long count)
{
    for (long i = 0; i < count; i++)
        record_small_pass(program, 1);
}

static void poll_fence(void *data, long count)
{
    const struct program *program = data;
    for (long i = 0; i < count; i++)
        vkGetFenceStatus(program->vk.device, program->fence);
}

static void row_of_command(const char *name, void (*record)(void *, long), struct program *baseline,
                           struct program *ours)
{
    const struct bench_result result =
        bench_compare((struct bench_work){record, restart_recording, ours},
                      (struct bench_work){record, restart_recording, baseline}, COMMANDS);
    bench_row(name, result.ours, result.baseline, "ns", BENCH_NO_BUDGET);
}

static void measure_commands(const void *unused)
{
    (void)unused;
    const struct row row = {.traced = true};
    struct program baseline, ours;
    create_programs(&baseline, &ours, &row);
    vkx_begin_commands(baseline.commands, 0);
    vkx_begin_commands(ours.commands, 0);
    row_of_command("Vulkan: recording one draw, against no layer", record_draws, &baseline, &ours);
    row_of_command("Vulkan: recording a timed pass with one draw, against the same timestamps",
                   record_passes, &baseline, &ours);
    row_of_command("Vulkan: polling a pending fence, against no layer", poll_fence, &baseline,
                   &ours);
    destroy_programs(&baseline, &ours, &row);
}

int main(void)
{
    static const struct row rows[] = {
        {"Vulkan: a frame, against a program that takes the same timestamps", .traced = true},
        {"Vulkan: the same with a command buffer that is submitted again", .traced = true,
         .recorded_once = true},
        {"Vulkan: a frame with nothing traced, against no layer", .traced = false},
    };
    for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++)
        bench_in_child(measure_frames, &rows[i]);
    bench_in_child(measure_commands, NULL);
    return EXIT_SUCCESS;
}
