/* Gives pipelines and shader objects a hash that is the same in every run.
 *
 * It covers each stage's code, entry point and specialisation constants. Stages are summed, so the
 * same shaders have the same hash in one pipeline, in linked libraries and as shader objects. */
#pragma once

#include "device.h"

/* The record of UT_LAYER_PIPELINE and UT_LAYER_SHADER. */
struct ut_layer_code {
    uint64_t hash;
    uint32_t local_size[3];
};

void ut_layer_module_add(struct ut_layer_device *device, VkShaderModule handle,
                         const VkShaderModuleCreateInfo *info);

/* These accept the null handle that a failed creation leaves. `libraries` may be NULL. */
void ut_layer_pipeline_add(struct ut_layer_device *device, VkPipeline handle, uint32_t stage_count,
                           const VkPipelineShaderStageCreateInfo *stages,
                           const VkPipelineLibraryCreateInfoKHR *libraries);
void ut_layer_graphics_pipeline_add(struct ut_layer_device *device, VkPipeline handle,
                                    const VkGraphicsPipelineCreateInfo *info);
#ifdef VK_EXT_shader_object
void ut_layer_shader_add(struct ut_layer_device *device, VkShaderEXT handle,
                         const VkShaderCreateInfoEXT *info);
#endif
