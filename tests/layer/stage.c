#include "stage.h"

#include <stdio.h>
#include <string.h>

#include "black.frag.h"
#include "dot.vert.h"
#include "empty.mesh.h"
#include "idle.comp.h"
#include "white.frag.h"

const struct vkx_spirv idle_kernel = {idle_comp, sizeof(idle_comp)};
const struct vkx_spirv dot_vertices = {dot_vert, sizeof(dot_vert)};
const struct vkx_spirv white_fragments = {white_frag, sizeof(white_frag)};
const struct vkx_spirv black_fragments = {black_frag, sizeof(black_frag)};

static void create_device(struct stage *stage, void *features, const char *const *extensions)
{
    VkPhysicalDeviceVulkan13Features v13 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
                                            .pNext = features, .dynamicRendering = true,
                                            .synchronization2 = true, .maintenance4 = true};
    VkPhysicalDeviceVulkan12Features v12 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                            .pNext = &v13, .timelineSemaphore = true,
                                            .bufferDeviceAddress = true};
    VkPhysicalDeviceVulkan11Features v11 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES),
                                            .pNext = &v12, .multiview = true};
    VkPhysicalDeviceFeatures2 all = {
        STYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &v11,
        .features = {.multiDrawIndirect = true, .drawIndirectFirstInstance = true}};
    const VkPhysicalDeviceFeatures2 *core = features;
    if (core && core->sType == all.sType) {
        all.features = core->features;
        v13.pNext = NULL;
    }
    vkx_create_instance(&stage->vk, VK_API_VERSION_1_3, NULL);
    /* SwiftShader lacks this one. */
    v12.drawIndirectCount = vkx_has_device_extension(&stage->vk, "VK_KHR_draw_indirect_count");
    vkx_create_device(&stage->vk, &all, extensions);
}

void stage_open(struct stage *stage, void *features, const char *const *extensions)
{
    const struct vkx *vk = &stage->vk;
    create_device(stage, features, extensions);
    stage->bindings = vkx_create_bindings(vk, 4, NULL, 0);
    struct vkx_image_info image = {FORMAT, SIZE, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    stage->target = vkx_create_target(vk, image, VK_IMAGE_LAYOUT_GENERAL);
    image.layers = 2;
    stage->layered = vkx_create_image(vk, image);
    stage->arguments = vkx_create_buffer(
        vk, 256, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    stage->in_pass = create_graphics(stage, stage->target.render_pass, 0);
    stage->in_rendering = create_graphics(stage, VK_NULL_HANDLE, 0);
    stage->compute = vkx_create_compute_pipeline(vk, stage->bindings.layout, idle_kernel);
    vkx_set_name(vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)stage->in_pass, "dots");
    vkx_set_name(vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)stage->compute, "idle");

    VkCommandBuffer setup = vkx_allocate_commands(vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_set_name(vk, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)setup, "setup");
    vkx_begin_commands(setup, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    vkx_transition(setup, stage->layered.handle, VK_IMAGE_LAYOUT_UNDEFINED,
                   VK_IMAGE_LAYOUT_GENERAL);
    end_commands(setup);
    vkx_submit_and_wait(vk, setup);
    stage->commands = begin_primary(stage, 0);
}

void stage_close(struct stage *stage)
{
    struct vkx *vk = &stage->vk;
    if (stage->commands)
        finish(stage);
    VKX_CHECK(vkDeviceWaitIdle(vk->device));
    vkDestroyPipeline(vk->device, stage->in_pass, NULL);
    vkDestroyPipeline(vk->device, stage->in_rendering, NULL);
    vkDestroyPipeline(vk->device, stage->compute, NULL);
    vkx_destroy_buffer(vk, &stage->arguments);
    vkx_destroy_image(vk, &stage->layered);
    vkx_destroy_target(vk, &stage->target);
    vkx_destroy_bindings(vk, &stage->bindings);
    vkx_destroy(vk);
}

VkCommandBuffer begin_primary(const struct stage *stage, VkCommandBufferUsageFlags usage)
{
    VkCommandBuffer commands = vkx_allocate_commands(&stage->vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_begin_commands(commands, usage);
    return commands;
}

VkCommandBuffer begin_secondary(const struct stage *stage, VkCommandBufferUsageFlags usage,
                                VkRenderPass pass, VkRenderingFlags flags, uint32_t view_mask)
{
    const VkCommandBufferInheritanceRenderingInfo rendering = {
        STYPE(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO),
        .flags = flags,
        .viewMask = view_mask,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &(VkFormat){FORMAT},
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkCommandBufferInheritanceInfo inherited = {STYPE(COMMAND_BUFFER_INHERITANCE_INFO),
                                                      .pNext = pass || !usage ? NULL : &rendering,
                                                      .renderPass = pass};
    const VkCommandBufferBeginInfo info = {STYPE(COMMAND_BUFFER_BEGIN_INFO), .flags = usage,
                                           .pInheritanceInfo = &inherited};
    VkCommandBuffer commands = vkx_allocate_commands(&stage->vk, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    VKX_CHECK(vkBeginCommandBuffer(commands, &info));
    return commands;
}

void end_commands(VkCommandBuffer commands)
{
    VKX_CHECK(vkEndCommandBuffer(commands));
}

void discard_commands(struct stage *stage)
{
    stage->commands = NULL;
}

void submit(const struct stage *stage, uint32_t count, const VkCommandBuffer *commands)
{
    const VkSubmitInfo info = {STYPE(SUBMIT_INFO), .commandBufferCount = count,
                               .pCommandBuffers = commands};
    VKX_CHECK(vkQueueSubmit(stage->vk.queue, 1, &info, VK_NULL_HANDLE));
    VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
}

void finish(struct stage *stage)
{
    end_commands(stage->commands);
    submit(stage, 1, &stage->commands);
    discard_commands(stage);
}

VkPipeline create_graphics(const struct stage *stage, VkRenderPass pass, uint32_t view_mask)
{
    return create_graphics_with(stage, pass, view_mask, VKX_SPIRV(white_frag));
}

VkPipeline create_graphics_with(const struct stage *stage, VkRenderPass pass, uint32_t view_mask,
                                struct vkx_spirv fragment)
{
    return create_graphics_from(stage, pass, view_mask, dot_vertices, fragment);
}

VkPipeline create_graphics_from(const struct stage *stage, VkRenderPass pass, uint32_t view_mask,
                                struct vkx_spirv vertex, struct vkx_spirv fragment)
{
    const VkPipelineRenderingCreateInfo rendering = {
        STYPE(PIPELINE_RENDERING_CREATE_INFO), .viewMask = view_mask, .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &(VkFormat){FORMAT}};
    return vkx_create_graphics_pipeline(
        &stage->vk, (struct vkx_graphics_info){vertex, fragment, stage->bindings.layout, SIZE, pass,
                                               .next = pass ? NULL : &rendering});
}

VkPipelineShaderStageCreateInfo shader_stage(const struct stage *stage, VkShaderStageFlagBits kind,
                                             struct vkx_spirv code)
{
    return (VkPipelineShaderStageCreateInfo){
        STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = kind,
        .module = vkx_create_shader(&stage->vk, code), .pName = "main"};
}

VkPipeline create_mesh_pipeline(const struct stage *stage)
{
    const VkPipelineShaderStageCreateInfo shader =
        shader_stage(stage, VK_SHADER_STAGE_MESH_BIT_EXT, VKX_SPIRV(empty_mesh));
    const VkGraphicsPipelineCreateInfo info = {
        STYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        .stageCount = 1,
        .pStages = &shader,
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                STYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .rasterizerDiscardEnable = true,
                .lineWidth = 1},
        .layout = stage->bindings.layout,
        .renderPass = stage->target.render_pass};
    VkPipeline pipeline;
    VKX_CHECK(
        vkCreateGraphicsPipelines(stage->vk.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkx_set_name(&stage->vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "meshlets");
    vkDestroyShaderModule(stage->vk.device, shader.module, NULL);
    return pipeline;
}

void begin_rendering(const struct stage *stage, VkCommandBuffer commands, VkRenderingFlags flags,
                     uint32_t view_mask)
{
    const VkRenderingAttachmentInfo color = {
        STYPE(RENDERING_ATTACHMENT_INFO), .imageView = stage->layered.view,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD};
    const VkRenderingInfo info = {STYPE(RENDERING_INFO),      .flags = flags,
                                  .renderArea.extent = SIZE,  .layerCount = 1,
                                  .viewMask = view_mask,      .colorAttachmentCount = 1,
                                  .pColorAttachments = &color};
    vkCmdBeginRendering(commands, &info);
}

void draw(VkCommandBuffer commands, VkPipeline pipeline, uint32_t vertices)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdDraw(commands, vertices, 1, 0, 0);
}

void dispatch(const struct stage *stage, VkCommandBuffer commands, uint32_t groups)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, stage->compute);
    vkCmdDispatch(commands, groups, 1, 1);
}

void write_words(VkCommandBuffer commands, VkBuffer buffer, const uint32_t *words, size_t size)
{
    vkx_barrier(commands);
    vkCmdUpdateBuffer(commands, buffer, 0, size, words);
    vkx_barrier(commands);
}

struct addressed create_addressed(const struct stage *stage, VkBufferUsageFlags usage,
                                  const void *next)
{
    VkDevice device = stage->vk.device;
    const VkBufferCreateInfo info = {STYPE(BUFFER_CREATE_INFO), next, .size = ADDRESSED_SIZE,
                                     .usage = usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo memory = {
        STYPE(MEMORY_ALLOCATE_INFO),
        &(VkMemoryAllocateFlagsInfo){STYPE(MEMORY_ALLOCATE_FLAGS_INFO),
                                     .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT},
        ADDRESSED_SIZE, 0};
    struct vkx_buffer buffer;
    VKX_CHECK(vkCreateBuffer(device, &info, NULL, &buffer.handle));
    VKX_CHECK(vkAllocateMemory(device, &memory, NULL, &buffer.memory));
    VKX_CHECK(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
    VKX_CHECK(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.data));
    const VkBufferDeviceAddressInfo where = {STYPE(BUFFER_DEVICE_ADDRESS_INFO), NULL,
                                             buffer.handle};
    return (struct addressed){buffer, vkGetBufferDeviceAddress(device, &where)};
}

int main(int argc, char **argv)
{
    const struct scene *const lists[] = {address_scenes,   cpu_scenes,  name_scenes,
                                         command_scenes,   hard_scenes, new_scenes,
                                         statistics_scenes};
    for (size_t i = 0; argc == 2 && i < sizeof(lists) / sizeof(lists[0]); i++) {
        for (const struct scene *scene = lists[i]; scene->name; scene++) {
            if (strcmp(scene->name, argv[1]) != 0)
                continue;
            struct stage stage;
            stage_open(&stage, scene->features, scene->extensions);
            scene->play(&stage);
            stage_close(&stage);
            return 0;
        }
    }
    fprintf(stderr, "usage: %s SCENE\n", argv[0]);
    return 2;
}
