#include "stage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "busy.comp.h"
#include "scene_tracepoints.h"

/* No software driver has two queues or two GPUs, so the tracer is only told of them. */
static void start_tracer(struct stage *stage, const void *features, const char *const *extensions)
{
    const struct vkx *vk = &stage->vk;
    const VkDeviceGroupDeviceCreateInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                                                 features, getenv("CLAIM_TWO_GPUS") ? 2 : 1, NULL};
    const VkDeviceQueueCreateInfo queues = {.queueFamilyIndex = vk->queue_family,
                                            .queueCount = getenv("CLAIM_TWO_QUEUES") ? 2 : 1};
    const VkDeviceCreateInfo create_info = {
        .pNext = &group,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queues,
        .enabledExtensionCount = extensions[0] != NULL,
        .ppEnabledExtensionNames = extensions,
    };
    stage->tracer = u_trace_vk_device_create(&(struct u_trace_vk_device_params){
        vkGetInstanceProcAddr, vk->instance, vk->physical_device, vk->device, &create_info});
    stage->queue = u_trace_vk_queue_create(stage->tracer, vk->queue, vk->queue_family, "stage");
}

void stage_init(struct stage *stage, bool is_engine, uint32_t family)
{
    *stage = (struct stage){.is_engine = is_engine};
    struct vkx *vk = &stage->vk;
    vkx_create_instance(vk, VK_API_VERSION_1_3, NULL);
    vk->queue_family = family;

    /* The layer has to turn on calibration and host resets for itself. */
    const char *extensions[] = {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, NULL};
    if (!is_engine || !vkx_has_device_extension(vk, extensions[0]))
        extensions[0] = NULL;
    VkPhysicalDeviceVulkan11Features features11 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .multiview = true};
    VkPhysicalDeviceVulkan12Features features12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features11,
        .timelineSemaphore = true, .hostQueryReset = is_engine};
    const VkPhysicalDeviceVulkan13Features features13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &features12,
        .dynamicRendering = true, .synchronization2 = true};
    vkx_create_device(vk, &features13, extensions);
    vkx_set_name(vk, VK_OBJECT_TYPE_QUEUE, (uintptr_t)vk->queue, "stage");
    if (is_engine)
        start_tracer(stage, &features13, extensions);

    const VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VKX_CHECK(vkCreateFence(vk->device, &fence_info, NULL, &stage->fence));
    stage->buffer =
        vkx_create_buffer(vk, 1 << 20,
                          VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                              VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    stage->bindings =
        vkx_create_bindings(vk, 0, &(struct vkx_binding){.buffer = stage->buffer.handle}, 1);
}

void stage_fini(struct stage *stage)
{
    struct vkx *vk = &stage->vk;
    u_trace_vk_device_destroy(stage->tracer);
    vkDestroyPipeline(vk->device, stage->compute, NULL);
    vkx_destroy_bindings(vk, &stage->bindings);
    vkx_destroy_buffer(vk, &stage->buffer);
    vkDestroyFence(vk->device, stage->fence, NULL);
    vkx_destroy(vk);
}

struct commands stage_allocate(struct stage *stage, VkCommandBufferLevel level, const char *name)
{
    VkCommandBuffer handle = vkx_allocate_commands(&stage->vk, level);
    vkx_set_name(&stage->vk, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)handle, name);
    printf("commands %s %p\n", name, (void *)handle);
    return (struct commands){
        handle, u_trace_vk_attach(stage->tracer, handle, stage->vk.queue_family, level)};
}

void stage_begin(struct commands commands, VkCommandBufferUsageFlags usage, const void *inherited)
{
    const VkCommandBufferInheritanceInfo inheritance = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        .pNext = inherited,
    };
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, usage,
                                           &inheritance};
    VKX_CHECK(vkBeginCommandBuffer(commands.handle, &info));
    u_trace_vk_begin(commands.ut, &info);
}

void stage_end(struct commands commands)
{
    u_trace_vk_end(commands.ut);
    VKX_CHECK(vkEndCommandBuffer(commands.handle));
}

struct commands stage_primary(struct stage *stage, const char *name,
                              VkCommandBufferUsageFlags usage)
{
    const struct commands commands = stage_allocate(stage, VK_COMMAND_BUFFER_LEVEL_PRIMARY, name);
    stage_begin(commands, usage, NULL);
    return commands;
}

void stage_open(const struct stage *stage, struct commands commands, const char *name)
{
    if (stage->is_engine)
        trace_start_annotation(commands.ut, commands.handle, name);
    else
        vkx_begin_label(&stage->vk, commands.handle, name);
}

void stage_close(const struct stage *stage, struct commands commands)
{
    if (stage->is_engine)
        trace_end_annotation(commands.ut, commands.handle);
    else
        vkx_end_label(&stage->vk, commands.handle);
}

void stage_fill(const struct stage *stage, struct commands commands, const char *name)
{
    stage_open(stage, commands, name);
    vkCmdFillBuffer(commands.handle, stage->buffer.handle, 0, VK_WHOLE_SIZE, 7);
    vkx_barrier(commands.handle);
    stage_close(stage, commands);
}

void stage_dispatch_unordered(struct stage *stage, struct commands commands, const char *name,
                              uint32_t groups)
{
    if (!stage->compute)
        stage->compute =
            vkx_create_compute_pipeline(&stage->vk, stage->bindings.layout, VKX_SPIRV(busy_comp));
    vkCmdBindPipeline(commands.handle, VK_PIPELINE_BIND_POINT_COMPUTE, stage->compute);
    vkCmdBindDescriptorSets(commands.handle, VK_PIPELINE_BIND_POINT_COMPUTE, stage->bindings.layout,
                            0, 1, &stage->bindings.set, 0, NULL);
    stage_open(stage, commands, name);
    vkCmdDispatch(commands.handle, groups, 1, 1);
    stage_close(stage, commands);
}

void stage_dispatch(struct stage *stage, struct commands commands, const char *name,
                    uint32_t groups)
{
    stage_dispatch_unordered(stage, commands, name, groups);
    vkx_barrier(commands.handle);
}

VkSubmitInfo stage_batch(const VkCommandBuffer *handles, uint32_t count)
{
    return (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
                          .pCommandBuffers = handles};
}

VkResult stage_submit(const struct stage *stage, const VkSubmitInfo *batches, uint32_t count,
                      VkFence fence)
{
    return stage->queue ? u_trace_vk_submit(stage->queue, count, batches, fence)
                        : vkQueueSubmit(stage->vk.queue, count, batches, fence);
}

uint64_t stage_boot_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

VkResult stage_run(const struct stage *stage, VkSubmitInfo batch)
{
    VKX_CHECK(vkResetFences(stage->vk.device, 1, &stage->fence));
    const uint64_t before_ns = stage_boot_ns();
    VkResult result = stage_submit(stage, &batch, 1, stage->fence);
    if (result == VK_SUCCESS)
        result = vkWaitForFences(stage->vk.device, 1, &stage->fence, VK_TRUE, UINT64_MAX);
    printf("window %" PRIu64 " %" PRIu64 "\n", before_ns, stage_boot_ns());
    return result;
}

void stage_sleep_ms(long ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}
