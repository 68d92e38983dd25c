#include "vkx.h"

static const VkAccessFlags any_access =
    VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT;
static const VkPipelineStageFlags any_stage =
    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT;

VkCommandBuffer vkx_allocate_commands(const struct vkx *vk, VkCommandBufferLevel level)
{
    VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = vk->command_pool,
        .level = level,
        .commandBufferCount = 1,
    };
    VkCommandBuffer commands;
    VKX_CHECK(vkAllocateCommandBuffers(vk->device, &info, &commands));
    return commands;
}

void vkx_begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage)
{
    VkCommandBufferInheritanceInfo outside_a_pass = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
    };
    VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = usage,
        .pInheritanceInfo = &outside_a_pass,
    };
    VKX_CHECK(vkBeginCommandBuffer(commands, &info));
}

void vkx_submit_and_wait(const struct vkx *vk, VkCommandBuffer commands)
{
    VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    VKX_CHECK(vkCreateFence(vk->device, &fence_info, NULL, &fence));
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    VKX_CHECK(vkQueueSubmit(vk->queue, 1, &submit, fence));
    VKX_CHECK(vkWaitForFences(vk->device, 1, &fence, VK_TRUE, UINT64_MAX));
    vkDestroyFence(vk->device, fence, NULL);
}

void vkx_begin_pass(VkCommandBuffer commands, const struct vkx_target *target,
                    VkSubpassContents contents)
{
    VkRenderPassBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = target->render_pass,
        .framebuffer = target->framebuffer,
        .renderArea.extent = target->image.info.size,
        .clearValueCount = 1,
        .pClearValues = &(VkClearValue){.color.float32 = {0, 0, 0, 1}},
    };
    vkCmdBeginRenderPass(commands, &info, contents);
}

void vkx_barrier(VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = any_access,
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, any_stage, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
}

void vkx_transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = any_access,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS},
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, any_stage, 0, 0, NULL, 0,
                         NULL, 1, &barrier);
}

void vkx_begin_label(const struct vkx *vk, VkCommandBuffer commands, const char *text)
{
    VkDebugUtilsLabelEXT label = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
        .pLabelName = text,
    };
    VKX_INSTANCE_PROC(vk, vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
}

void vkx_end_label(const struct vkx *vk, VkCommandBuffer commands)
{
    VKX_INSTANCE_PROC(vk, vkCmdEndDebugUtilsLabelEXT)(commands);
}

void vkx_set_name(const struct vkx *vk, VkObjectType type, uint64_t handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
        .objectType = type,
        .objectHandle = handle,
        .pObjectName = name,
    };
    VKX_CHECK(VKX_INSTANCE_PROC(vk, vkSetDebugUtilsObjectNameEXT)(vk->device, &info));
}
