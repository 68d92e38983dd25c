/* The sizes of memory allocations. */
#pragma once

#include "device.h"

static inline void ut_layer_memory_add(struct ut_layer_device *device, VkDeviceMemory handle,
                                       VkDeviceSize size)
{
    ut_objects_add(&device->tables[UT_LAYER_MEMORY], (uint64_t)handle, &size, sizeof(size));
}

/* Resolves VK_WHOLE_SIZE, which gives 0 for an unknown allocation. */
static inline VkDeviceSize ut_layer_memory_range_size(struct ut_layer_device *device,
                                                      VkDeviceMemory handle, VkDeviceSize offset,
                                                      VkDeviceSize size)
{
    if (size != VK_WHOLE_SIZE)
        return size;
    const VkDeviceSize *whole = ut_objects_find(&device->tables[UT_LAYER_MEMORY], (uint64_t)handle);
    return whole ? *whole - offset : 0;
}
