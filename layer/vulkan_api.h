/* Vulkan's headers, and the newer types that the layer must recognise even when it is built with
 * older ones. tables/newer.py has the commands that go with them. */
#pragma once

#include <vulkan/vulkan_core.h>

#ifndef VK_EXT_shader_object
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
#define VK_OBJECT_TYPE_SHADER_EXT 1000482000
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
/* The layer reads only these first members of it. */
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
} VkFrameBoundaryEXT;
#endif

#ifndef VK_EXT_nested_command_buffer
#define VK_RENDERING_CONTENTS_INLINE_BIT_EXT 0x10
#endif

#ifndef VK_KHR_copy_memory_indirect
typedef struct {
    VkDeviceAddress address;
    VkDeviceSize size, stride;
} VkStridedDeviceAddressRangeKHR;
#endif

#ifndef VK_KHR_device_address_commands
#define VK_STRUCTURE_TYPE_MEMORY_RANGE_BARRIERS_INFO_KHR ((VkStructureType)1000318004)
typedef struct {
    VkDeviceAddress address;
    VkDeviceSize size;
} VkDeviceAddressRangeKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkDeviceAddressRangeKHR addressRange;
    VkFlags addressFlags;
} VkDispatchIndirect2InfoKHR, VkBindTransformFeedbackBuffer2InfoEXT;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkStridedDeviceAddressRangeKHR addressRange;
    VkFlags addressFlags;
    uint32_t drawCount;
} VkDrawIndirect2InfoKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkStridedDeviceAddressRangeKHR addressRange;
    VkFlags addressFlags;
    VkDeviceAddressRangeKHR countAddressRange;
    VkFlags countAddressFlags;
    uint32_t maxDrawCount;
} VkDrawIndirectCount2InfoKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkDeviceAddressRangeKHR srcRange;
    VkFlags srcFlags;
    VkDeviceAddressRangeKHR dstRange;
    VkFlags dstFlags;
} VkDeviceMemoryCopyKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t regionCount;
    const VkDeviceMemoryCopyKHR *pRegions;
} VkCopyDeviceMemoryInfoKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkDeviceAddressRangeKHR addressRange;
    VkFlags addressFlags;
    uint32_t addressRowLength, addressImageHeight;
    VkImageSubresourceLayers imageSubresource;
    VkImageLayout imageLayout;
    VkOffset3D imageOffset;
    VkExtent3D imageExtent;
} VkDeviceMemoryImageCopyKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkImage image;
    uint32_t regionCount;
    const VkDeviceMemoryImageCopyKHR *pRegions;
} VkCopyDeviceMemoryImageInfoKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    VkFlags64 srcStageMask, srcAccessMask, dstStageMask, dstAccessMask;
    uint32_t srcQueueFamilyIndex, dstQueueFamilyIndex;
    VkDeviceAddressRangeKHR addressRange;
    VkFlags addressFlags;
} VkMemoryRangeBarrierKHR;
typedef struct {
    VkStructureType sType;
    const void *pNext;
    uint32_t memoryRangeBarrierCount;
    const VkMemoryRangeBarrierKHR *pMemoryRangeBarriers;
} VkMemoryRangeBarriersInfoKHR;
#endif
