/* Buffers: their sizes, and the indirect arguments in them. */
#pragma once

#include <utrace/gpu.h>

#include "commands.h"

/* These call `next`, after adding the usage that capturing indirect arguments needs. */
VkResult ut_layer_buffer_create(struct ut_layer_device *device, PFN_vkCreateBuffer next,
                                const VkBufferCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkBuffer *handle);
void ut_layer_buffer_requirements(struct ut_layer_device *device,
                                  PFN_vkGetDeviceBufferMemoryRequirements next,
                                  const VkDeviceBufferMemoryRequirements *info,
                                  VkMemoryRequirements2 *requirements);

/* Remembers the result of vkGetBufferDeviceAddress. */
void ut_layer_buffer_set_address(struct ut_layer_device *device, VkBuffer handle,
                                 VkDeviceAddress address);

/* The bytes that vkCmdFillBuffer writes. */
uint64_t ut_layer_fill_size(struct ut_layer_device *device, VkBuffer handle, VkDeviceSize offset,
                            VkDeviceSize size);

/* These locate a 32-bit indirect argument. The result's `bo` is NULL if it must not be copied, or
 * if `handle` or `base` is null. */
struct u_trace_address ut_layer_in_buffer(const struct ut_layer_commands *commands, VkBuffer handle,
                                          VkDeviceSize offset);
struct u_trace_address ut_layer_at_address(const struct ut_layer_commands *commands,
                                           VkDeviceAddress base, VkDeviceSize offset);
