/* Command pools, and the allocation of command buffers. The program's synchronisation of a pool
 * guards the layer's records of it too. */
#pragma once

#include "commands.h"

void ut_layer_pool_add(struct ut_layer_device *device, VkCommandPool handle,
                       const VkCommandPoolCreateInfo *info);
void ut_layer_pool_reset(struct ut_layer_device *device, VkCommandPool handle);
void ut_layer_pool_remove(struct ut_layer_device *device, VkCommandPool handle);

/* Frees the records of pools that the program did not destroy before their device. */
void ut_layer_pools_remove(struct ut_layer_device *device);

void ut_layer_commands_add(struct ut_layer_device *device, const VkCommandBufferAllocateInfo *info,
                           const VkCommandBuffer *handles);
void ut_layer_commands_remove(uint32_t count, const VkCommandBuffer *handles);
