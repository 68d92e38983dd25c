/* Work with each kind of name, and the creation of its pipelines. */
#include <string.h>

#include "stage.h"

/* A compute shader that does nothing. `entry` and `file` have seven characters each, and `file` may
 * be NULL. Its words are written out, since the names are what differs. */
static VkShaderModule create_module(const struct stage *stage, const char *entry, const char *file)
{
    uint32_t entry_words[2], file_words[2] = {0};
    memcpy(entry_words, entry, sizeof(entry_words));
    if (file)
        memcpy(file_words, file, sizeof(file_words));
    /* clang-format off */
    const uint32_t words[] = {
        0x07230203, 0x00010000, 0, 6, 0,
        2 << 16 | 17, 1,                                     /* OpCapability Shader */
        3 << 16 | 14, 0, 1,                                  /* OpMemoryModel */
        5 << 16 | 15, 5, 1, entry_words[0], entry_words[1],  /* OpEntryPoint GLCompute */
        6 << 16 | 16, 1, 17, 1, 1, 1,                        /* OpExecutionMode LocalSize */
        4 << 16 | 7, 5, file_words[0], file_words[1],        /* OpString */
        4 << 16 | 3, 2, 450, 5,                              /* OpSource GLSL */
        2 << 16 | 19, 2,                                     /* OpTypeVoid */
        3 << 16 | 33, 3, 2,                                  /* OpTypeFunction */
        5 << 16 | 54, 2, 1, 0, 3,                            /* OpFunction */
        2 << 16 | 248, 4, 1 << 16 | 253, 1 << 16 | 56,       /* OpLabel, OpReturn, OpFunctionEnd */
    };
    /* clang-format on */
    uint32_t kept[sizeof(words) / sizeof(words[0])];
    const size_t string_at = 21, debug_words = 8, skipped = file ? 0 : debug_words;
    memcpy(kept, words, string_at * sizeof(uint32_t));
    memcpy(kept + string_at, words + string_at + skipped,
           sizeof(words) - (string_at + skipped) * sizeof(uint32_t));
    return vkx_create_shader(&stage->vk,
                             (struct vkx_spirv){kept, sizeof(words) - skipped * sizeof(uint32_t)});
}

static VkPipeline create_compute(const struct stage *stage, VkPipelineCache cache,
                                 VkShaderModule module, const char *entry)
{
    const VkComputePipelineCreateInfo info = {STYPE(COMPUTE_PIPELINE_CREATE_INFO),
                                              .stage = {STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                        .module = module, .pName = entry},
                                              .layout = stage->bindings.layout};
    VkPipeline pipeline;
    VKX_CHECK(vkCreateComputePipelines(stage->vk.device, cache, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(stage->vk.device, module, NULL);
    return pipeline;
}

/* Each pipeline has the names of those after it too, and one better. */
static void shader_names(struct stage *stage)
{
    VkPipeline pipelines[5];
    for (size_t i = 0; i < 4; i++) {
        VkShaderModule module = create_module(stage, "reduce4", i < 3 ? "a/b.sla" : NULL);
        if (i < 2)
            vkx_set_name(&stage->vk, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module, "module");
        pipelines[i] = create_compute(stage, VK_NULL_HANDLE, module, "reduce4");
    }
    pipelines[4] = vkx_create_compute_pipeline(&stage->vk, stage->bindings.layout, idle_kernel);
    vkx_set_name(&stage->vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[0], "pipeline");

    vkx_begin_label(&stage->vk, stage->commands, "");
    for (size_t i = 0; i < 5; i++) {
        vkCmdBindPipeline(stage->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[i]);
        vkCmdDispatch(stage->commands, 1, 1, 1);
    }
    vkx_end_label(&stage->vk, stage->commands);
    finish(stage);
    for (size_t i = 0; i < 5; i++)
        vkDestroyPipeline(stage->vk.device, pipelines[i], NULL);
}

static void pass_names(struct stage *stage)
{
    const struct vkx *vk = &stage->vk;
    VkCommandBuffer commands = stage->commands;
    VkPipeline other = create_graphics_with(stage, stage->target.render_pass, 0, black_fragments);
    vkx_set_name(vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)other, "shadows");

    /* The first pass binds a pipeline and draws nothing. The second inherits that binding. */
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, stage->in_pass);
    vkCmdEndRenderPass(commands);
    vkx_set_name(vk, VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)stage->target.framebuffer, "frame");
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands);

    vkx_set_name(vk, VK_OBJECT_TYPE_IMAGE, (uint64_t)stage->target.image.handle, "image");
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    draw(commands, stage->in_pass, 3);
    draw(commands, other, 3);
    draw(commands, stage->in_pass, 3);
    vkCmdEndRenderPass(commands);

    VkCommandBuffer secondaries[2];
    for (size_t i = 0; i < 2; i++) {
        secondaries[i] = begin_secondary(stage, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                         stage->target.render_pass, 0, 0);
        draw(secondaries[i], other, 3);
        draw(secondaries[i], stage->in_pass, 3);
        end_commands(secondaries[i]);
    }
    vkx_set_name(vk, VK_OBJECT_TYPE_IMAGE_VIEW, (uint64_t)stage->target.image.view, "view");
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(commands, 2, secondaries);
    vkCmdEndRenderPass(commands);

    vkx_set_name(vk, VK_OBJECT_TYPE_IMAGE, (uint64_t)stage->layered.handle, "layers");
    begin_rendering(stage, commands, 0, 0);
    draw(commands, stage->in_rendering, 3);
    vkCmdEndRendering(commands);
    finish(stage);
    vkDestroyPipeline(vk->device, other, NULL);
}

static VkPipeline create_library(const struct stage *stage, VkGraphicsPipelineLibraryFlagsEXT parts,
                                 VkShaderStageFlagBits kind, struct vkx_spirv code,
                                 const char *name)
{
    const VkPipelineShaderStageCreateInfo shader = {
        STYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = kind,
        .module = vkx_create_shader(&stage->vk, code), .pName = "main"};
    vkx_set_name(&stage->vk, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)shader.module, name);
    const VkGraphicsPipelineCreateInfo info = {
        STYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        &(VkGraphicsPipelineLibraryCreateInfoEXT){STYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT),
                                                  .flags = parts},
        .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
        .stageCount = 1,
        .pStages = &shader,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){STYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                STYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){STYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL,
                                                 0, 1, &(VkViewport){0, 0, 1, 1, 0, 1}, 1,
                                                 &(VkRect2D){.extent = SIZE}},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                STYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){STYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){
                STYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
                .pAttachments = &(VkPipelineColorBlendAttachmentState){0}},
        .layout = stage->bindings.layout,
        .renderPass = stage->target.render_pass};
    VkPipeline library;
    VKX_CHECK(
        vkCreateGraphicsPipelines(stage->vk.device, VK_NULL_HANDLE, 1, &info, NULL, &library));
    vkDestroyShaderModule(stage->vk.device, shader.module, NULL);
    return library;
}

/* Links the shaders of the pipeline "shadows" above from two libraries, as DXVK does. */
static void libraries(struct stage *stage)
{
    VkPipeline pipelines[3] = {
        create_library(stage,
                       VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
                       VK_SHADER_STAGE_VERTEX_BIT, dot_vertices, "dot"),
        create_library(stage,
                       VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
                       VK_SHADER_STAGE_FRAGMENT_BIT, black_fragments, "black")};
    const VkGraphicsPipelineCreateInfo info = {
        STYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        &(VkPipelineLibraryCreateInfoKHR){STYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL, 2,
                                          pipelines},
        .layout = stage->bindings.layout};
    VKX_CHECK(
        vkCreateGraphicsPipelines(stage->vk.device, VK_NULL_HANDLE, 1, &info, NULL, &pipelines[2]));
    vkx_begin_pass(stage->commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    draw(stage->commands, pipelines[2], 3);
    vkCmdEndRenderPass(stage->commands);
    finish(stage);
    for (size_t i = 3; i-- > 0;)
        vkDestroyPipeline(stage->vk.device, pipelines[i], NULL);
}

static void cached(struct stage *stage)
{
    VkPipelineCache cache;
    VKX_CHECK(vkCreatePipelineCache(stage->vk.device,
                                    &(VkPipelineCacheCreateInfo){STYPE(PIPELINE_CACHE_CREATE_INFO)},
                                    NULL, &cache));
    VkPipeline pipelines[2];
    for (size_t i = 0; i < 2; i++)
        pipelines[i] =
            create_compute(stage, cache, create_module(stage, "reduce4", NULL), "reduce4");
    vkCmdBindPipeline(stage->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[1]);
    vkCmdDispatch(stage->commands, 1, 1, 1);
    finish(stage);
    for (size_t i = 0; i < 2; i++)
        vkDestroyPipeline(stage->vk.device, pipelines[i], NULL);
    vkDestroyPipelineCache(stage->vk.device, cache, NULL);
}

/* As llama.cpp does, it begins a queue label for each step and never ends one. */
static void unended_labels(struct stage *stage)
{
    const VkDebugUtilsLabelEXT label = {STYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "token"};
    dispatch(stage, stage->commands, 1);
    end_commands(stage->commands);
    for (int i = 0; i < 10; i++) {
        VKX_INSTANCE_PROC(&stage->vk, vkQueueBeginDebugUtilsLabelEXT)(stage->vk.queue, &label);
        submit(stage, 1, &stage->commands);
    }
    discard_commands(stage);
}

static VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT library_feature = {
    STYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), .graphicsPipelineLibrary = true};

const struct scene name_scenes[] = {
    {"libraries", libraries, &library_feature,
     (const char *[]){"VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library", NULL}},
    {"shader_names", shader_names, NULL, NULL},
    {"pass_names", pass_names, NULL, NULL},
    {"cached", cached, NULL, NULL},
    {"unended_labels", unended_labels, NULL, NULL},
    {0},
};
