/* Accounts for the program's device memory: a counter for each heap, and an instant whenever an
 * allocation, or a buffer or an image in one, comes, goes or is named. Thread safe. */
#pragma once

#include "device.h"

/* These accept a device for which memory has run out, and unknown handles. */
void ut_layer_memory_init(struct ut_layer_device *device, const struct ut_layer_instance *instance);
void ut_layer_memory_fini(struct ut_layer_device *device);

void ut_layer_memory_add(struct ut_layer_device *device, VkDeviceMemory handle,
                         const VkMemoryAllocateInfo *info);
void ut_layer_memory_add_buffer(struct ut_layer_device *device, VkBuffer handle,
                                const VkBufferCreateInfo *info);
void ut_layer_memory_add_image(struct ut_layer_device *device, VkImage handle,
                               const VkImageCreateInfo *info);

void ut_layer_memory_bind(struct ut_layer_device *device, VkObjectType type, uint64_t handle,
                          VkDeviceMemory bound);

/* Ignores other types than memory, buffers and images. Copies `name`. */
void ut_layer_memory_name(struct ut_layer_device *device, VkObjectType type, uint64_t handle,
                          const char *name);
void ut_layer_memory_remove(struct ut_layer_device *device, VkObjectType type, uint64_t handle);

/* Call at each submit. A few times a second it writes the counters again, with the budgets, and any
 * objects that were made while nothing was recording. */
void ut_layer_memory_sample(struct ut_layer_device *device);

/* Resolves VK_WHOLE_SIZE, which gives 0 for an unknown allocation. */
VkDeviceSize ut_layer_memory_range_size(struct ut_layer_device *device, VkDeviceMemory handle,
                                        VkDeviceSize offset, VkDeviceSize size);
