/* Creates and destroys instances. */
#pragma once

#include "vulkan_api.h"

VKAPI_ATTR VkResult VKAPI_CALL ut_layer_CreateInstance(const VkInstanceCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkInstance *handle);
VKAPI_ATTR void VKAPI_CALL ut_layer_DestroyInstance(VkInstance handle,
                                                    const VkAllocationCallbacks *allocator);
