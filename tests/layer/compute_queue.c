/* Dispatches on the first queue family that can't draw. It passes its features by pointer. */
#include "stage.h"

#include "idle.comp.h"

int main(void)
{
    struct vkx vk = {0};
    vkx_create_instance(&vk, VK_API_VERSION_1_3, NULL);
    VkQueueFamilyProperties families[8];
    uint32_t count = 8, family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(vk.physical_device, &count, families);
    while (family < count && families[family].queueFlags != VK_QUEUE_COMPUTE_BIT)
        family++;
    EXPECT(family < count);

    const VkDeviceQueueCreateInfo queue = {STYPE(DEVICE_QUEUE_CREATE_INFO),
                                           .queueFamilyIndex = family, .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    static const VkPhysicalDeviceFeatures features = {.shaderInt64 = true};
    const VkPhysicalDeviceVulkan13Features v13 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                                  .maintenance4 = true};
    const VkDeviceCreateInfo info = {STYPE(DEVICE_CREATE_INFO), &v13, .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue, .pEnabledFeatures = &features};
    VKX_CHECK(vkCreateDevice(vk.physical_device, &info, NULL, &vk.device));
    vkGetDeviceQueue(vk.device, family, 0, &vk.queue);
    const VkCommandPoolCreateInfo pool = {STYPE(COMMAND_POOL_CREATE_INFO),
                                          .queueFamilyIndex = family};
    VKX_CHECK(vkCreateCommandPool(vk.device, &pool, NULL, &vk.command_pool));

    struct vkx_bindings bindings = vkx_create_bindings(&vk, 4, NULL, 0);
    VkPipeline pipeline = vkx_create_compute_pipeline(&vk, bindings.layout, VKX_SPIRV(idle_comp));
    VkCommandBuffer commands = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_begin_commands(commands, 0);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    /* More than the first pool of queries holds. */
    for (uint32_t groups = 1; groups <= 70; groups++)
        vkCmdDispatch(commands, groups, 1, 1);
    VKX_CHECK(vkEndCommandBuffer(commands));
    vkx_submit_and_wait(&vk, commands);

    vkDestroyPipeline(vk.device, pipeline, NULL);
    vkx_destroy_bindings(&vk, &bindings);
    vkx_destroy(&vk);
    return 0;
}
