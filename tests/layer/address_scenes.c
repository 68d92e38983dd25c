/* VK_KHR_device_address_commands. Where the headers lack it, the layer's declarations stand in; the
 * driver's results, which are checked here, show that those are right. */
#include <string.h>

#include "../../layer/vulkan_api.h"
#include "stage.h"

#define ADDRESS_STYPE(offset) .sType = (VkStructureType)(1000318000 + (offset))
#define RECORD(name, ...) \
    ((void (*)(VkCommandBuffer, __VA_ARGS__))vkGetDeviceProcAddr(stage->vk.device, #name))

static void transfer(struct stage *stage, VkDeviceAddress base, VkImage image, VkQueryPool pool)
{
    VkCommandBuffer commands = stage->commands;
    RECORD(vkCmdFillMemoryKHR, const void *, VkFlags, uint32_t)
    (commands, &(VkDeviceAddressRangeKHR){base + 1024, 96}, 0, 0xabc);
    RECORD(vkCmdUpdateMemoryKHR, const void *, VkFlags, VkDeviceSize, const void *)
    (commands, &(VkDeviceAddressRangeKHR){base + 2048, 8}, 0, 8, "1234567");
    vkx_barrier(commands);

    const VkDeviceMemoryCopyKHR copies[] = {
        {ADDRESS_STYPE(0), .srcRange = {base + 2048, 8}, .dstRange = {base + 3072, 8}},
        {ADDRESS_STYPE(0), .srcRange = {base + 1024, 20}, .dstRange = {base + 3080, 20}}};
    RECORD(vkCmdCopyMemoryKHR, const void *)
    (commands, &(VkCopyDeviceMemoryInfoKHR){ADDRESS_STYPE(1), NULL, 2, copies});

    VkDeviceMemoryImageCopyKHR region = {ADDRESS_STYPE(2), .addressRange = {base + 1024, 96},
                                         .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2},
                                         .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                         .imageExtent = {4, 3, 1}};
    const VkCopyDeviceMemoryImageInfoKHR copy = {ADDRESS_STYPE(3), NULL, image, 1, &region};
    vkx_transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    RECORD(vkCmdCopyMemoryToImageKHR, const void *)(commands, &copy);
    vkx_barrier(commands);
    region.addressRange.address = base + 4096;
    RECORD(vkCmdCopyImageToMemoryKHR, const void *)(commands, &copy);

    vkCmdResetQueryPool(commands, pool, 0, 1);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    RECORD(vkCmdCopyQueryPoolResultsToMemoryKHR, VkQueryPool, uint32_t, uint32_t, const void *,
           VkFlags, VkQueryResultFlags)
    (commands, pool, 0, 1, &(VkStridedDeviceAddressRangeKHR){base + 5120, 8, 8}, 0,
     VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);

    const VkMemoryRangeBarrierKHR barrier = {
        ADDRESS_STYPE(5), .srcStageMask = VK_PIPELINE_STAGE_2_COPY_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_2_HOST_BIT, .addressRange = {base, 8192}};
    const VkMemoryRangeBarriersInfoKHR barriers = {ADDRESS_STYPE(4), NULL, 1, &barrier};
    vkCmdPipelineBarrier2(commands,
                          &(VkDependencyInfo){STYPE(DEPENDENCY_INFO), .pNext = &barriers});
}

static void draw_and_dispatch(struct stage *stage, const struct addressed *memory)
{
    VkCommandBuffer commands = stage->commands;
    const VkDeviceAddress base = memory->address;
    const uint32_t words[] = {1, 6, 2, 3, 4, 9, 5, 7, (uint32_t)-8, 10};
    write_words(commands, memory->buffer.handle, words, sizeof(words));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, stage->compute);
    RECORD(vkCmdDispatchIndirect2KHR, const void *)
    (commands, &(VkDispatchIndirect2InfoKHR){ADDRESS_STYPE(11), .addressRange = {base + 8, 12}});

    const VkStridedDeviceAddressRangeKHR plain = {base + 4, 16, 16}, indexed = {base + 20, 20, 20};
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, stage->in_pass);
    vkCmdBindIndexBuffer(commands, memory->buffer.handle, 8192, VK_INDEX_TYPE_UINT16);
    VkDrawIndirect2InfoKHR draws = {ADDRESS_STYPE(9), .addressRange = plain, .drawCount = 1};
    VkDrawIndirectCount2InfoKHR counted = {ADDRESS_STYPE(10), .addressRange = plain,
                                           .countAddressRange = {base, 4}, .maxDrawCount = 2};
    RECORD(vkCmdDrawIndirect2KHR, const void *)(commands, &draws);
    RECORD(vkCmdDrawIndirectCount2KHR, const void *)(commands, &counted);
    draws.addressRange = counted.addressRange = indexed;
    RECORD(vkCmdDrawIndexedIndirect2KHR, const void *)(commands, &draws);
    RECORD(vkCmdDrawIndexedIndirectCount2KHR, const void *)(commands, &counted);
    vkCmdEndRenderPass(commands);
}

static void addresses(struct stage *stage)
{
    struct addressed memory =
        create_addressed(stage,
                         VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                             VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                         NULL);
    char *bytes = memset(memory.buffer.data, 0, ADDRESSED_SIZE);
    struct vkx_image image = vkx_create_image(
        &stage->vk, (struct vkx_image_info){FORMAT, SIZE, .layers = 2,
                                            .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                                     VK_IMAGE_USAGE_TRANSFER_DST_BIT});
    const VkQueryPoolCreateInfo pool_info = {STYPE(QUERY_POOL_CREATE_INFO),
                                             .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1};
    VkQueryPool pool;
    VKX_CHECK(vkCreateQueryPool(stage->vk.device, &pool_info, NULL, &pool));

    draw_and_dispatch(stage, &memory);
    transfer(stage, memory.address, image.handle, pool);
    finish(stage);
    EXPECT(memcmp(bytes + 3072, "1234567\0\xbc\x0a", 10) == 0);
    EXPECT(memcmp(bytes + 4096, bytes + 1024, 96) == 0);

    vkDestroyQueryPool(stage->vk.device, pool, NULL);
    vkx_destroy_image(&stage->vk, &image);
    vkx_destroy_buffer(&stage->vk, &memory.buffer);
}

static void rarer_draws(struct stage *stage)
{
    struct addressed memory = create_addressed(
        stage, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL);
    const VkDeviceAddress base = memory.address;
    VkPipeline meshes = create_mesh_pipeline(stage);
    VkCommandBuffer commands = stage->commands;
    write_words(commands, memory.buffer.handle, (uint32_t[]){1, 4, 3, 2, 48, 72}, 24);
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);

    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, stage->in_pass);
    CALL(stage, vkCmdDrawIndirectByteCountEXT)(commands, 2, 0, memory.buffer.handle, 16, 0, 16);
    const VkBindTransformFeedbackBuffer2InfoEXT counter = {ADDRESS_STYPE(13),
                                                           .addressRange = {base + 20, 4}};
    RECORD(vkCmdDrawIndirectByteCount2EXT, uint32_t, uint32_t, const void *, uint32_t, uint32_t)
    (commands, 3, 0, &counter, 0, 12);

    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, meshes);
    const VkStridedDeviceAddressRangeKHR groups = {base + 4, 12, 12};
    RECORD(vkCmdDrawMeshTasksIndirect2EXT, const void *)
    (commands, &(VkDrawIndirect2InfoKHR){ADDRESS_STYPE(9), .addressRange = groups, .drawCount = 1});
    const VkDrawIndirectCount2InfoKHR counted = {ADDRESS_STYPE(10), .addressRange = groups,
                                                 .countAddressRange = {base, 4}, .maxDrawCount = 5};
    RECORD(vkCmdDrawMeshTasksIndirectCount2EXT, const void *)(commands, &counted);
    vkCmdEndRenderPass(commands);
    finish(stage);
    vkDestroyPipeline(stage->vk.device, meshes, NULL);
    vkx_destroy_buffer(&stage->vk, &memory.buffer);
}

static struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 deviceAddressCommands;
} feature = {ADDRESS_STYPE(6), NULL, true};

static VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback_and_addresses = {
    STYPE(PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT), &feature, .transformFeedback = true};
static VkPhysicalDeviceMeshShaderFeaturesEXT mesh_feedback_and_addresses = {
    STYPE(PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT), &feedback_and_addresses, .meshShader = true};

const struct scene address_scenes[] = {
    {"addresses", addresses, &feature, (const char *[]){"VK_KHR_device_address_commands", NULL}},
    {"rarer_draws", rarer_draws, &mesh_feedback_and_addresses,
     (const char *[]){"VK_KHR_device_address_commands", "VK_EXT_mesh_shader",
                      "VK_EXT_transform_feedback", NULL}},
    {0},
};
