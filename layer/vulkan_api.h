/* Vulkan's headers, and the few newer things that the layer must recognise even when it is built
 * without them: passing these through unseen would falsify what it tracks. */
#pragma once

#include <vulkan/vulkan_core.h>

#ifndef VK_EXT_fragment_density_map_offset
typedef void(VKAPI_PTR *PFN_vkCmdEndRendering2EXT)(VkCommandBuffer commandBuffer,
                                                   const void *pInfo);
#endif

#ifndef VK_KHR_maintenance10
typedef void(VKAPI_PTR *PFN_vkCmdEndRendering2KHR)(VkCommandBuffer commandBuffer,
                                                   const void *pInfo);
#endif

#ifndef VK_QCOM_tile_shading
typedef void(VKAPI_PTR *PFN_vkCmdBeginPerTileExecutionQCOM)(VkCommandBuffer commandBuffer,
                                                            const void *pInfo);
typedef void(VKAPI_PTR *PFN_vkCmdEndPerTileExecutionQCOM)(VkCommandBuffer commandBuffer,
                                                          const void *pInfo);
#endif

#ifndef VK_EXT_shader_object
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
#define VK_OBJECT_TYPE_SHADER_EXT 1000482000
typedef void(VKAPI_PTR *PFN_vkDestroyShaderEXT)(VkDevice device, VkShaderEXT shader,
                                                const VkAllocationCallbacks *pAllocator);
typedef void(VKAPI_PTR *PFN_vkCmdBindShadersEXT)(VkCommandBuffer commandBuffer, uint32_t stageCount,
                                                 const VkShaderStageFlagBits *pStages,
                                                 const VkShaderEXT *pShaders);
#endif

#ifndef VK_KHR_maintenance5
#define VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470005)
#define VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470006)
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags64 flags;
} VkPipelineCreateFlags2CreateInfoKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags64 usage;
} VkBufferUsageFlags2CreateInfoKHR;
#endif

#ifndef VK_EXT_frame_boundary
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT ((VkStructureType)1000375000)
#define VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT ((VkStructureType)1000375001)
#define VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT 1
typedef struct {
    VkStructureType sType;
    void *pNext;
    VkBool32 frameBoundary;
} VkPhysicalDeviceFrameBoundaryFeaturesEXT;
/* Only its first members. */
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
} VkFrameBoundaryEXT;
#endif

#ifndef VK_EXT_nested_command_buffer
#define VK_RENDERING_CONTENTS_INLINE_BIT_EXT 0x10
#endif
