/* Creates and destroys devices. */
#pragma once

#include "vulkan_api.h"

VKAPI_ATTR VkResult VKAPI_CALL ut_layer_CreateDevice(VkPhysicalDevice gpu,
                                                     const VkDeviceCreateInfo *info,
                                                     const VkAllocationCallbacks *allocator,
                                                     VkDevice *handle);
VKAPI_ATTR void VKAPI_CALL ut_layer_DestroyDevice(VkDevice handle,
                                                  const VkAllocationCallbacks *allocator);
