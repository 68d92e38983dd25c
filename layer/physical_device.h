/* Queries physical devices, and adds to their answers what the layer itself implements. */
#pragma once

#include "instance.h"

void ut_layer_gpu_init(struct ut_layer_gpu *gpu, const struct ut_layer_instance *instance,
                       VkPhysicalDevice handle);

/* Whether the layers below, or the driver, offer a device extension. */
bool ut_layer_gpu_offers(const struct ut_layer_instance *instance, VkPhysicalDevice gpu,
                         const char *name);

VKAPI_ATTR VkResult VKAPI_CALL ut_layer_EnumerateDeviceExtensionProperties(
    VkPhysicalDevice gpu, const char *layer, uint32_t *count, VkExtensionProperties *properties);
VKAPI_ATTR void VKAPI_CALL ut_layer_GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu,
                                                               VkPhysicalDeviceFeatures2 *features);
VKAPI_ATTR void VKAPI_CALL
ut_layer_GetPhysicalDeviceFeatures2KHR(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *features);
