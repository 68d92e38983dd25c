/* Identifies pipelines and shader objects. The record of each is a struct ut_program. */
#pragma once

#include "device.h"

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
