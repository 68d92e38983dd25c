/* Runs a light kernel and one that spills. With "wait" it runs them only once it is being traced.
 * With "ask" it instead prints the driver's own figures for each. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <utrace/cpu.h>

#include "busy.comp.h"
#include "spilling.comp.h"
#include "vkx.h"

#define STYPE(name) .sType = VK_STRUCTURE_TYPE_##name

enum {
    MAX_STATISTICS = 64
};

static void print_statistics(const struct vkx *vk, VkPipelineLayout layout, struct vkx_spirv code)
{
    const VkComputePipelineCreateInfo info = {
        STYPE(COMPUTE_PIPELINE_CREATE_INFO), .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
        .stage = {STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = vkx_create_shader(vk, code), .pName = "main"},
        .layout = layout};
    VkPipelineExecutableInfoKHR executable = {STYPE(PIPELINE_EXECUTABLE_INFO_KHR)};
    VKX_CHECK(
        vkCreateComputePipelines(vk->device, VK_NULL_HANDLE, 1, &info, NULL, &executable.pipeline));
    VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS];
    uint32_t count = MAX_STATISTICS;
    for (uint32_t i = 0; i < count; i++)
        statistics[i] =
            (VkPipelineExecutableStatisticKHR){STYPE(PIPELINE_EXECUTABLE_STATISTIC_KHR)};
    VKX_CHECK(VKX_DEVICE_PROC(vk, vkGetPipelineExecutableStatisticsKHR)(vk->device, &executable,
                                                                        &count, statistics));
    for (uint32_t i = 0; i < count; i++)
        printf("%s=%" PRIu64 "\n", statistics[i].name, statistics[i].value.u64);
    vkDestroyPipeline(vk->device, executable.pipeline, NULL);
    vkDestroyShaderModule(vk->device, info.stage.module, NULL);
}

static void run_kernel(const struct vkx *vk, const struct vkx_bindings *bindings,
                       VkPipeline pipeline, const char *name)
{
    vkx_set_name(vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name);
    VkCommandBuffer commands = vkx_allocate_commands(vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_begin_commands(commands, 0);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, bindings->layout, 0, 1,
                            &bindings->set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    VKX_CHECK(vkEndCommandBuffer(commands));
    vkx_submit_and_wait(vk, commands);
    vkDestroyPipeline(vk->device, pipeline, NULL);
}

int main(int argc, char **argv)
{
    const bool asks = argc > 1 && strcmp(argv[1], "ask") == 0;
    const bool waits = argc > 1 && !asks;
    const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR feature = {
        STYPE(PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR),
        .pipelineExecutableInfo = true};
    const char *const extensions[] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, NULL};
    struct vkx vk;
    vkx_create_instance(&vk, VK_API_VERSION_1_1, NULL);
    vkx_create_device(&vk, asks ? &feature : NULL, asks ? extensions : NULL);
    struct vkx_buffer buffer = vkx_create_buffer(&vk, 1 << 16, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    struct vkx_bindings bindings =
        vkx_create_bindings(&vk, 0, &(struct vkx_binding){.buffer = buffer.handle}, 1);
    if (asks) {
        print_statistics(&vk, bindings.layout, VKX_SPIRV(busy_comp));
        print_statistics(&vk, bindings.layout, VKX_SPIRV(spilling_comp));
    } else {
        VkPipeline light = vkx_create_compute_pipeline(&vk, bindings.layout, VKX_SPIRV(busy_comp));
        VkPipeline heavy =
            vkx_create_compute_pipeline(&vk, bindings.layout, VKX_SPIRV(spilling_comp));
        while (waits && !u_trace_cpu_enabled())
            usleep(10000);
        run_kernel(&vk, &bindings, light, "light");
        run_kernel(&vk, &bindings, heavy, "heavy");
    }
    vkx_destroy_bindings(&vk, &bindings);
    vkx_destroy_buffer(&vk, &buffer);
    vkx_destroy(&vk);
    return 0;
}
