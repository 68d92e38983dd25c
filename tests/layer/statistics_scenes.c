/* Scenes whose pipeline statistics or memory are known. Those that draw print a checksum of their
 * pixels. */
#include <inttypes.h>
#include <stdio.h>

#include "stage.h"

#include "cover.vert.h"

#define PIXELS_SIZE ((VkDeviceSize)SIZE.width * SIZE.height * 4)

struct covering {
    struct vkx_target target;
    VkPipeline in_pass, in_rendering, in_views;
};

static VkPipeline create_cover(const struct stage *stage, VkRenderPass pass, uint32_t view_mask)
{
    return create_graphics_from(stage, pass, view_mask, VKX_SPIRV(cover_vert), white_fragments);
}

static struct covering open_covering(const struct stage *stage)
{
    const struct vkx_image_info image = {FORMAT, SIZE, .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    const struct vkx_target target = vkx_create_target(&stage->vk, image, VK_IMAGE_LAYOUT_GENERAL);
    return (struct covering){target, create_cover(stage, target.render_pass, 0),
                             create_cover(stage, VK_NULL_HANDLE, 0),
                             create_cover(stage, VK_NULL_HANDLE, 3)};
}

static void draw_pass(const struct stage *stage, const struct covering *covering,
                      uint32_t triangles)
{
    vkx_begin_pass(stage->commands, &covering->target, VK_SUBPASS_CONTENTS_INLINE);
    if (triangles)
        draw(stage->commands, covering->in_pass, 3 * triangles);
    vkCmdEndRenderPass(stage->commands);
}

/* Submits the stage's commands twice. */
static void close_covering(struct stage *stage, struct covering *covering)
{
    const struct vkx *vk = &stage->vk;
    struct vkx_buffer pixels = vkx_create_buffer(vk, PIXELS_SIZE, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    const VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                      .imageExtent = {SIZE.width, SIZE.height, 1}};
    vkCmdCopyImageToBuffer(stage->commands, covering->target.image.handle, VK_IMAGE_LAYOUT_GENERAL,
                           pixels.handle, 1, &region);
    vkx_barrier(stage->commands);
    end_commands(stage->commands);
    submit(stage, 1, &stage->commands);
    submit(stage, 1, &stage->commands);
    discard_commands(stage);

    uint64_t sum = 0;
    for (size_t i = 0; i < PIXELS_SIZE; i++)
        sum += ((const uint8_t *)pixels.data)[i];
    printf("pixels %" PRIu64 "\n", sum);
    vkx_destroy_buffer(vk, &pixels);
    vkDestroyPipeline(vk->device, covering->in_pass, NULL);
    vkDestroyPipeline(vk->device, covering->in_rendering, NULL);
    vkDestroyPipeline(vk->device, covering->in_views, NULL);
    vkx_destroy_target(vk, &covering->target);
}

static void counted(struct stage *stage)
{
    struct covering covering = open_covering(stage);
    /* The indirect arguments share their memory with the statistics, and are an odd number. */
    write_words(stage->commands, stage->arguments.handle, (uint32_t[]){2, 3, 1}, 12);
    dispatch(stage, stage->commands, 5);
    vkCmdDispatchIndirect(stage->commands, stage->arguments.handle, 0);
    draw_pass(stage, &covering, 0);
    draw_pass(stage, &covering, 1);
    vkx_begin_label(&stage->vk, stage->commands, "layers");
    draw_pass(stage, &covering, 4);
    vkx_end_label(&stage->vk, stage->commands);
    close_covering(stage, &covering);
}

static void execute_cover(const struct stage *stage, const struct covering *covering,
                          VkCommandBufferUsageFlags usage, uint32_t triangles)
{
    VkCommandBuffer secondary =
        begin_secondary(stage, usage | VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                        covering->target.render_pass, 0, 0);
    draw(secondary, covering->in_pass, 3 * triangles);
    end_commands(secondary);
    vkCmdExecuteCommands(stage->commands, 1, &secondary);
}

static void counted_secondaries(struct stage *stage)
{
    struct covering covering = open_covering(stage);
    VkCommandBuffer outside = begin_secondary(stage, 0, VK_NULL_HANDLE, 0, 0);
    dispatch(stage, outside, 3);
    end_commands(outside);
    vkCmdExecuteCommands(stage->commands, 1, &outside);

    const VkCommandBufferUsageFlags usages[] = {0, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    for (size_t i = 0; i < 2; i++) {
        vkx_begin_pass(stage->commands, &covering.target,
                       VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
        execute_cover(stage, &covering, 0, 1);
        execute_cover(stage, &covering, usages[i], 2);
        vkCmdEndRenderPass(stage->commands);
    }
    draw_pass(stage, &covering, 1);
    close_covering(stage, &covering);
}

static void counted_views(struct stage *stage)
{
    struct covering covering = open_covering(stage);
    begin_rendering(stage, stage->commands, 0, 3);
    draw(stage->commands, covering.in_views, 3);
    vkCmdEndRendering(stage->commands);
    dispatch(stage, stage->commands, 1);
    dispatch(stage, stage->commands, 2);
    draw_pass(stage, &covering, 1);
    close_covering(stage, &covering);
}

static void counted_pieces(struct stage *stage)
{
    const VkRenderingFlags flags[] = {VK_RENDERING_SUSPENDING_BIT,
                                      VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT,
                                      VK_RENDERING_RESUMING_BIT};
    struct covering covering = open_covering(stage);
    VkCommandBuffer pieces[3];
    for (uint32_t i = 0; i < 3; i++) {
        pieces[i] = begin_primary(stage, 0);
        begin_rendering(stage, pieces[i], flags[i], 0);
        draw(pieces[i], covering.in_rendering, 3 * (i + 1));
        vkCmdEndRendering(pieces[i]);
        end_commands(pieces[i]);
    }
    submit(stage, 3, pieces);
    draw_pass(stage, &covering, 1);
    close_covering(stage, &covering);
}

/* Its queries lie around a pass, around one of a pass's draws, and around a dispatch. */
static void counts_itself(struct stage *stage)
{
    const VkQueryPoolCreateInfo info = {
        STYPE(QUERY_POOL_CREATE_INFO), .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
        .queryCount = 3,
        .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT |
                              VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    VkQueryPool pool;
    VKX_CHECK(vkCreateQueryPool(stage->vk.device, &info, NULL, &pool));
    struct covering covering = open_covering(stage);
    VkCommandBuffer commands = stage->commands;
    vkCmdResetQueryPool(commands, pool, 0, 3);
    dispatch(stage, commands, 1);

    vkCmdBeginQuery(commands, pool, 0, 0);
    draw_pass(stage, &covering, 1);
    vkCmdEndQuery(commands, pool, 0);

    vkx_begin_pass(commands, &covering.target, VK_SUBPASS_CONTENTS_INLINE);
    draw(commands, covering.in_pass, 3);
    vkCmdBeginQuery(commands, pool, 1, 0);
    draw(commands, covering.in_pass, 6);
    vkCmdEndQuery(commands, pool, 1);
    draw(commands, covering.in_pass, 3);
    vkCmdEndRenderPass(commands);

    vkCmdBeginQuery(commands, pool, 2, 0);
    dispatch(stage, commands, 2);
    vkCmdEndQuery(commands, pool, 2);
    draw_pass(stage, &covering, 3);
    close_covering(stage, &covering);

    uint64_t results[3][3];
    VKX_CHECK(vkGetQueryPoolResults(stage->vk.device, pool, 0, 3, sizeof(results), results,
                                    sizeof(results[0]),
                                    VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    for (size_t i = 0; i < 3; i++)
        printf("query %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", results[i][0], results[i][1],
               results[i][2]);
    vkDestroyQueryPool(stage->vk.device, pool, NULL);
}

static VkDeviceMemory allocate(const struct vkx *vk, VkDeviceSize size)
{
    VkDeviceMemory memory;
    const VkMemoryAllocateInfo info = {STYPE(MEMORY_ALLOCATE_INFO), .allocationSize = size};
    VKX_CHECK(vkAllocateMemory(vk->device, &info, NULL, &memory));
    return memory;
}

/* At most 14 MB at once. The buffers share one allocation, and are named before or after that. */
static void allocations(struct stage *stage)
{
    const struct vkx *vk = &stage->vk;
    const VkDeviceSize megabyte = 1 << 20;
    VkDeviceMemory shared = allocate(vk, 6 * megabyte), pool = allocate(vk, 3 * megabyte);
    vkx_set_name(vk, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)pool, "pool");
    VkBuffer buffers[3];
    for (uint32_t i = 0; i < 3; i++) {
        const VkBufferCreateInfo info = {STYPE(BUFFER_CREATE_INFO), .size = 2 * megabyte,
                                         .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
        VKX_CHECK(vkCreateBuffer(vk->device, &info, NULL, &buffers[i]));
        if (i == 0)
            vkx_set_name(vk, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffers[i], "particles");
        const VkBindBufferMemoryInfo bind = {STYPE(BIND_BUFFER_MEMORY_INFO), NULL, buffers[i],
                                             shared, i * info.size};
        VKX_CHECK(vkBindBufferMemory2(vk->device, 1, &bind));
        if (i > 0)
            vkx_set_name(vk, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffers[i], "particles");
    }
    struct vkx_image image = vkx_create_image(
        vk,
        (struct vkx_image_info){FORMAT, {1024, 1024}, .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT});
    for (int i = 0; i < 5; i++)
        vkFreeMemory(vk->device, allocate(vk, megabyte), NULL);

    vkx_destroy_image(vk, &image);
    for (uint32_t i = 0; i < 3; i++)
        vkDestroyBuffer(vk->device, buffers[i], NULL);
    vkFreeMemory(vk->device, shared, NULL);
    vkFreeMemory(vk->device, pool, NULL);
    vkFreeMemory(vk->device, VK_NULL_HANDLE, NULL);
}

static VkPhysicalDeviceFeatures2 own_queries = {STYPE(PHYSICAL_DEVICE_FEATURES_2),
                                                .features.pipelineStatisticsQuery = true};

const struct scene statistics_scenes[] = {
    {"counted", counted, NULL, NULL},
    {"counted_secondaries", counted_secondaries, NULL, NULL},
    {"counted_views", counted_views, NULL, NULL},
    {"counted_pieces", counted_pieces, NULL, NULL},
    {"counts_itself", counts_itself, &own_queries, NULL},
    {"allocations", allocations, NULL, NULL},
    {0},
};
