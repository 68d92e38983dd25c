#include "vkx.h"

enum {
    MAX_BINDINGS = 8
};

static VkDescriptorType type_of(const struct vkx_binding *resource)
{
    return resource->buffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                            : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

static void create_set(const struct vkx *vk, struct vkx_bindings *bindings,
                       const struct vkx_binding *resources, uint32_t count)
{
    VkDescriptorSetLayoutBinding slots[MAX_BINDINGS];
    VkDescriptorPoolSize sizes[MAX_BINDINGS];
    VKX_CHECK(count <= MAX_BINDINGS ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS);
    for (uint32_t i = 0; i < count; i++) {
        VkDescriptorType type = type_of(&resources[i]);
        slots[i] = (VkDescriptorSetLayoutBinding){i, type, 1, VK_SHADER_STAGE_ALL, NULL};
        sizes[i] = (VkDescriptorPoolSize){type, 1};
    }
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = count,
        .pBindings = slots,
    };
    VKX_CHECK(vkCreateDescriptorSetLayout(vk->device, &layout, NULL, &bindings->set_layout));
    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = count,
        .pPoolSizes = sizes,
    };
    VKX_CHECK(vkCreateDescriptorPool(vk->device, &pool, NULL, &bindings->pool));
    VkDescriptorSetAllocateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = bindings->pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &bindings->set_layout,
    };
    VKX_CHECK(vkAllocateDescriptorSets(vk->device, &set, &bindings->set));
}

static void write_descriptor(const struct vkx *vk, VkDescriptorSet set, uint32_t index,
                             const struct vkx_binding *resource)
{
    VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = set,
        .dstBinding = index,
        .descriptorCount = 1,
        .descriptorType = type_of(resource),
        .pBufferInfo = &(VkDescriptorBufferInfo){resource->buffer, 0, VK_WHOLE_SIZE},
        .pImageInfo = &(VkDescriptorImageInfo){resource->sampler, resource->view,
                                               VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL},
    };
    vkUpdateDescriptorSets(vk->device, 1, &write, 0, NULL);
}

struct vkx_bindings vkx_create_bindings(const struct vkx *vk, uint32_t push_constant_size,
                                        const struct vkx_binding *resources, uint32_t count)
{
    struct vkx_bindings bindings = {0};
    if (count > 0)
        create_set(vk, &bindings, resources, count);
    for (uint32_t i = 0; i < count; i++)
        write_descriptor(vk, bindings.set, i, &resources[i]);

    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = count > 0,
        .pSetLayouts = &bindings.set_layout,
        .pushConstantRangeCount = push_constant_size > 0,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, push_constant_size},
    };
    VKX_CHECK(vkCreatePipelineLayout(vk->device, &info, NULL, &bindings.layout));
    return bindings;
}

void vkx_destroy_bindings(const struct vkx *vk, struct vkx_bindings *bindings)
{
    vkDestroyPipelineLayout(vk->device, bindings->layout, NULL);
    vkDestroyDescriptorPool(vk->device, bindings->pool, NULL);
    vkDestroyDescriptorSetLayout(vk->device, bindings->set_layout, NULL);
}

VkShaderModule vkx_create_shader(const struct vkx *vk, struct vkx_spirv code)
{
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = code.size,
        .pCode = code.words,
    };
    VkShaderModule module;
    VKX_CHECK(vkCreateShaderModule(vk->device, &info, NULL, &module));
    return module;
}

static VkPipelineShaderStageCreateInfo
create_stage(const struct vkx *vk, VkShaderStageFlagBits stage, struct vkx_spirv code)
{
    return (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = stage,
        .module = vkx_create_shader(vk, code),
        .pName = "main",
    };
}

VkPipeline vkx_create_compute_pipeline(const struct vkx *vk, VkPipelineLayout layout,
                                       struct vkx_spirv code)
{
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = create_stage(vk, VK_SHADER_STAGE_COMPUTE_BIT, code),
        .layout = layout,
    };
    VkPipeline pipeline;
    VKX_CHECK(vkCreateComputePipelines(vk->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(vk->device, info.stage.module, NULL);
    return pipeline;
}

static const VkPipelineVertexInputStateCreateInfo no_vertex_input = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
};
static const VkPipelineInputAssemblyStateCreateInfo triangle_list = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
};
static const VkPipelineRasterizationStateCreateInfo filled = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
    .lineWidth = 1,
};
static const VkPipelineMultisampleStateCreateInfo one_sample = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
};
static const VkPipelineColorBlendAttachmentState write_all_channels = {
    .colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                      VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT,
};
static const VkPipelineColorBlendStateCreateInfo no_blending = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
    .attachmentCount = 1,
    .pAttachments = &write_all_channels,
};

VkPipeline vkx_create_graphics_pipeline(const struct vkx *vk, struct vkx_graphics_info info)
{
    VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(vk, VK_SHADER_STAGE_VERTEX_BIT, info.vertex),
        create_stage(vk, VK_SHADER_STAGE_FRAGMENT_BIT, info.fragment),
    };
    VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, (float)info.size.width, (float)info.size.height, 0, 1},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = info.size},
    };
    VkPipelineDynamicStateCreateInfo dynamic = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = 1,
        .pDynamicStates = &(VkDynamicState){VK_DYNAMIC_STATE_SCISSOR},
    };
    VkGraphicsPipelineCreateInfo create = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = info.next,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &no_vertex_input,
        .pInputAssemblyState = &triangle_list,
        .pViewportState = &viewport,
        .pRasterizationState = &filled,
        .pMultisampleState = &one_sample,
        .pColorBlendState = &no_blending,
        .pDynamicState = info.dynamic_scissor ? &dynamic : NULL,
        .layout = info.layout,
        .renderPass = info.render_pass,
    };
    VkPipeline pipeline;
    VKX_CHECK(vkCreateGraphicsPipelines(vk->device, VK_NULL_HANDLE, 1, &create, NULL, &pipeline));
    vkDestroyShaderModule(vk->device, stages[0].module, NULL);
    vkDestroyShaderModule(vk->device, stages[1].module, NULL);
    return pipeline;
}
