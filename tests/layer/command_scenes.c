/* Each command that the layer times, with arguments that tell its parameters apart. */
#include <stdio.h>

#include "stage.h"

#define TRANSFERS (VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)
#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define ORDERED(command) (vkx_barrier(commands), command)

static const VkImageSubresourceLayers one_layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
static const VkImageSubresourceLayers two_layers = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2};

static void dispatches(struct stage *stage)
{
    const uint32_t depth = 3;
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){7, 0, 4}, 4, &depth};
    const VkComputePipelineCreateInfo info = {
        STYPE(COMPUTE_PIPELINE_CREATE_INFO), .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
        .stage = {STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = vkx_create_shader(&stage->vk, idle_kernel), .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = stage->bindings.layout};
    VkPipeline deep;
    VKX_CHECK(vkCreateComputePipelines(stage->vk.device, VK_NULL_HANDLE, 1, &info, NULL, &deep));
    vkDestroyShaderModule(stage->vk.device, info.stage.module, NULL);

    VkCommandBuffer commands = stage->commands;
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, stage->compute);
    vkCmdDispatch(commands, 2, 3, 4);
    write_words(commands, stage->arguments.handle, (uint32_t[]){0, 5, 6, 7}, 16);
    vkCmdDispatchIndirect(commands, stage->arguments.handle, 4);
    write_words(commands, stage->arguments.handle, (uint32_t[]){0, 1, 2, 3}, 16);
    vkCmdDispatchIndirect(commands, stage->arguments.handle, 4);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, deep);
    vkCmdDispatchBase(commands, 1, 1, 1, 8, 9, 10);
    finish(stage);
    vkDestroyPipeline(stage->vk.device, deep, NULL);
}

static void draws(struct stage *stage)
{
    struct vkx_buffer indices =
        vkx_create_buffer(&stage->vk, 256, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
    VkCommandBuffer commands = stage->commands;
    VkBuffer arguments = stage->arguments.handle;
    const uint32_t words[] = {1, 6, 2, 3, 4, 3, 1, 0, 0, 9, 5, 7, (uint32_t)-8, 10, 48};
    write_words(commands, arguments, words, sizeof(words));
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, stage->in_pass);
    vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT16);
    vkCmdDraw(commands, 3, 2, 4, 5);
    vkCmdDrawIndexed(commands, 6, 2, 3, -1, 7);
    vkCmdDrawIndirect(commands, arguments, 4, 2, 16);
    vkCmdDrawIndirect(commands, arguments, 4, 0, 16);
    vkCmdDrawIndexedIndirect(commands, arguments, 36, 1, 20);
    CALL(stage, vkCmdDrawIndirectCountKHR)(commands, arguments, 4, arguments, 0, 2, 16);
    vkCmdDrawIndexedIndirectCount(commands, arguments, 36, arguments, 0, 3, 20);
    const VkMultiDrawIndexedInfoEXT parts[] = {{0, 3, 0}, {0, 9, 0}};
    CALL(stage, vkCmdDrawMultiEXT)(commands, 2, (const void *)parts, 4, 0, sizeof(parts[0]));
    CALL(stage, vkCmdDrawMultiIndexedEXT)(commands, 2, parts, 5, 0, sizeof(parts[0]), NULL);
    const VkClearRect rect = {{.extent = {5, 3}}, 0, 1};
    vkCmdClearAttachments(commands, 1,
                          &(VkClearAttachment){.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT}, 1, &rect);
    vkCmdEndRenderPass(commands);
    write_words(commands, arguments, (uint32_t[15]){0}, sizeof(words));
    finish(stage);
    vkx_destroy_buffer(&stage->vk, &indices);
}

/* Lists the device's extensions, first into an array that is one too short. */
static void extensions(struct stage *stage)
{
    VkPhysicalDevice gpu = stage->vk.physical_device;
    static VkExtensionProperties all[1024];
    uint32_t count, fewer;
    VKX_CHECK(vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, NULL));
    fewer = count - 1;
    const VkResult result = vkEnumerateDeviceExtensionProperties(gpu, NULL, &fewer, all);
    EXPECT(result == VK_INCOMPLETE && fewer == count - 1 && !all[fewer].specVersion);
    VKX_CHECK(vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, all));
    for (uint32_t i = 0; i < count; i++)
        puts(all[i].extensionName);
}

static void buffers(struct stage *stage)
{
    struct vkx_buffer buffer = vkx_create_buffer(
        &stage->vk, 1023, VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    const VkQueryPoolCreateInfo pool_info = {STYPE(QUERY_POOL_CREATE_INFO),
                                             .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1};
    VkQueryPool pool;
    VKX_CHECK(vkCreateQueryPool(stage->vk.device, &pool_info, NULL, &pool));

    VkCommandBuffer commands = stage->commands;
    VkBuffer other = stage->arguments.handle;
    ORDERED(vkCmdFillBuffer(commands, buffer.handle, 100, VK_WHOLE_SIZE, 0xabc));
    ORDERED(vkCmdUpdateBuffer(commands, buffer.handle, 0, 8, "1234567"));
    const VkBufferCopy regions[] = {{0, 0, 10}, {16, 16, 20}};
    ORDERED(vkCmdCopyBuffer(commands, buffer.handle, other, 2, regions));
    const VkCopyBufferInfo2 copy = {STYPE(COPY_BUFFER_INFO_2),
                                    NULL,
                                    buffer.handle,
                                    other,
                                    1,
                                    &(VkBufferCopy2){STYPE(BUFFER_COPY_2), .size = 40}};
    ORDERED(vkCmdCopyBuffer2(commands, &copy));
    ORDERED(CALL(stage, vkCmdCopyBuffer2KHR)(commands, &copy));
    vkCmdResetQueryPool(commands, pool, 0, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    ORDERED(vkCmdCopyQueryPoolResults(commands, pool, 0, 1, other, 0, 8,
                                      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    finish(stage);
    vkDestroyQueryPool(stage->vk.device, pool, NULL);
    vkx_destroy_buffer(&stage->vk, &buffer);
}

static struct vkx_image color_image(struct stage *stage, VkFormat format, uint32_t layers,
                                    VkSampleCountFlagBits samples)
{
    const struct vkx_image image = vkx_create_image(
        &stage->vk,
        (struct vkx_image_info){format, SIZE, TRANSFERS | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                layers, samples});
    vkx_transition(stage->commands, image.handle, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
    return image;
}

static void clear_depth(VkCommandBuffer commands, VkImage image)
{
    const VkImageMemoryBarrier barrier = {
        STYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    vkCmdClearDepthStencilImage(commands, image, barrier.newLayout, &(VkClearDepthStencilValue){0},
                                1, &barrier.subresourceRange);
}

/* Each copy in both versions, with the same arguments. */
static void copy_images(VkCommandBuffer commands, VkImage from, VkImage to, VkImage samples,
                        VkBuffer buffer)
{
    const VkExtent3D extent = {4, 3, 1};
#define REGION(layers) .srcSubresource = (layers), .dstSubresource = (layers)
#define BOTH(command, info, type, region, ...)                                                  \
    ORDERED(vkCmd##command(commands, __VA_ARGS__, 1, &(Vk##region){MEMBERS}));                  \
    ORDERED(vkCmd##command##2(commands,                                                         \
                              &(Vk##command##Info2){STYPE(info##_INFO_2), NULL, __VA_ARGS__, 1, \
                                                    &(Vk##region##2){STYPE(type##_2), MEMBERS}}))
#define MEMBERS REGION(two_layers), .extent = extent
    BOTH(CopyImage, COPY_IMAGE, IMAGE_COPY, ImageCopy, from, GENERAL, to, GENERAL);
#undef MEMBERS
#define MEMBERS REGION(one_layer), .extent = extent
    BOTH(ResolveImage, RESOLVE_IMAGE, IMAGE_RESOLVE, ImageResolve, samples, GENERAL, from, GENERAL);
#undef MEMBERS
#define MEMBERS .imageSubresource = two_layers, .imageExtent = extent
    BOTH(CopyBufferToImage, COPY_BUFFER_TO_IMAGE, BUFFER_IMAGE_COPY, BufferImageCopy, buffer, to,
         GENERAL);
    BOTH(CopyImageToBuffer, COPY_IMAGE_TO_BUFFER, BUFFER_IMAGE_COPY, BufferImageCopy, from, GENERAL,
         buffer);
#undef MEMBERS
#define MEMBERS REGION(two_layers), .srcOffsets = {{8, 0, 0}, {0, 6, 1}}, .dstOffsets[1] = {4, 3, 1}
    ORDERED(vkCmdBlitImage(commands, from, GENERAL, to, GENERAL, 1, &(VkImageBlit){MEMBERS},
                           VK_FILTER_LINEAR));
    const VkBlitImageInfo2 blit = {STYPE(BLIT_IMAGE_INFO_2),
                                   NULL,
                                   from,
                                   GENERAL,
                                   to,
                                   GENERAL,
                                   1,
                                   &(VkImageBlit2){STYPE(IMAGE_BLIT_2), MEMBERS},
                                   VK_FILTER_LINEAR};
    ORDERED(vkCmdBlitImage2(commands, &blit));
}

static void images(struct stage *stage)
{
    struct vkx_image all[] = {
        color_image(stage, FORMAT, 2, 1),
        color_image(stage, VK_FORMAT_B8G8R8A8_UNORM, 2, 1),
        color_image(stage, FORMAT, 1, VK_SAMPLE_COUNT_4_BIT),
        vkx_create_image(&stage->vk,
                         (struct vkx_image_info){VK_FORMAT_D16_UNORM, SIZE, TRANSFERS, 1, 1}),
    };
    struct vkx_buffer buffer = vkx_create_buffer(
        &stage->vk, 1024, VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    vkCmdClearColorImage(stage->commands, all[2].handle, GENERAL, &(VkClearColorValue){{0}}, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    clear_depth(stage->commands, all[3].handle);
    copy_images(stage->commands, all[0].handle, all[1].handle, all[2].handle, buffer.handle);
    finish(stage);
    for (size_t i = 0; i < sizeof(all) / sizeof(all[0]); i++)
        vkx_destroy_image(&stage->vk, &all[i]);
    vkx_destroy_buffer(&stage->vk, &buffer);
}

static void barriers(struct stage *stage)
{
    VkEvent events[2];
    for (size_t i = 0; i < 2; i++)
        VKX_CHECK(vkCreateEvent(stage->vk.device, &(VkEventCreateInfo){STYPE(EVENT_CREATE_INFO)},
                                NULL, &events[i]));
    VkCommandBuffer commands = stage->commands;
    const VkPipelineStageFlags from = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkPipelineStageFlags to = VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | from;
    const VkMemoryBarrier memory = {STYPE(MEMORY_BARRIER), NULL, VK_ACCESS_SHADER_WRITE_BIT,
                                    VK_ACCESS_UNIFORM_READ_BIT};
    vkCmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, NULL, 0, NULL);
    vkCmdSetEvent(commands, events[0], from);
    vkCmdWaitEvents(commands, 1, &events[0], from, to, 1, &memory, 0, NULL, 0, NULL);

    const VkBufferMemoryBarrier2 buffer = {
        STYPE(BUFFER_MEMORY_BARRIER_2), .srcStageMask = VK_PIPELINE_STAGE_2_COPY_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_2_BLIT_BIT, .buffer = stage->arguments.handle, .size = 4};
    const VkImageMemoryBarrier2 image = {
        STYPE(IMAGE_MEMORY_BARRIER_2),
        .srcStageMask = from,
        .oldLayout = GENERAL,
        .newLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
        .image = stage->layered.handle,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkDependencyInfo info = {STYPE(DEPENDENCY_INFO), .bufferMemoryBarrierCount = 1,
                             .pBufferMemoryBarriers = &buffer, .pImageMemoryBarriers = &image};
    vkCmdSetEvent2(commands, events[1], &info);
    vkCmdWaitEvents2(commands, 1, &events[1], &info);
    info.imageMemoryBarrierCount = 1;
    CALL(stage, vkCmdPipelineBarrier2KHR)(commands, &info);
    finish(stage);
    for (size_t i = 0; i < 2; i++)
        vkDestroyEvent(stage->vk.device, events[i], NULL);
}

static void labels(struct stage *stage)
{
    const struct vkx *vk = &stage->vk;
    VkDebugUtilsLabelEXT label = {STYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "on the queue"};
    vkx_set_name(vk, VK_OBJECT_TYPE_QUEUE, (uintptr_t)vk->queue, "main queue");
    VKX_INSTANCE_PROC(vk, vkQueueBeginDebugUtilsLabelEXT)(vk->queue, &label);
    vkx_begin_label(vk, stage->commands, "say \"cheese\" \\ é");
    label.pLabelName = "here";
    VKX_INSTANCE_PROC(vk, vkCmdInsertDebugUtilsLabelEXT)(stage->commands, &label);
    dispatch(stage, stage->commands, 1);
    vkx_end_label(vk, stage->commands);
    finish(stage);
    label.pLabelName = "there";
    VKX_INSTANCE_PROC(vk, vkQueueInsertDebugUtilsLabelEXT)(vk->queue, &label);
    stage->commands = begin_primary(stage, 0);
    dispatch(stage, stage->commands, 2);
    finish(stage);
    VKX_INSTANCE_PROC(vk, vkQueueEndDebugUtilsLabelEXT)(vk->queue);
}

static VkPhysicalDeviceMultiDrawFeaturesEXT multi_draw = {
    STYPE(PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT), .multiDraw = true};

const struct scene command_scenes[] = {
    {"extensions", extensions, NULL, NULL},
    {"dispatches", dispatches, NULL, NULL},
    {"draws", draws, &multi_draw,
     (const char *[]){"VK_EXT_multi_draw", "VK_KHR_draw_indirect_count", NULL}},
    {"buffers", buffers, NULL, (const char *[]){"VK_KHR_copy_commands2", NULL}},
    {"images", images, NULL, NULL},
    {"barriers", barriers, NULL, (const char *[]){"VK_KHR_synchronization2", NULL}},
    {"labels", labels, NULL, NULL},
    {0},
};
