#include "physical_device.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "chain.h"

void ut_layer_gpu_init(struct ut_layer_gpu *gpu, const struct ut_layer_instance *instance,
                       VkPhysicalDevice handle)
{
    uint32_t count = 0;
    *gpu = (struct ut_layer_gpu){.handle = handle};
    instance->next.GetPhysicalDeviceProperties(handle, &gpu->properties);
    instance->next.GetPhysicalDeviceQueueFamilyProperties(handle, &count, NULL);
    count = UT_MIN(count, UT_LAYER_MAX_FAMILIES);
    instance->next.GetPhysicalDeviceQueueFamilyProperties(handle, &count, gpu->families);
}

bool ut_layer_gpu_offers(const struct ut_layer_instance *instance, VkPhysicalDevice gpu,
                         const char *name)
{
    uint32_t count = 0;
    if (instance->next.EnumerateDeviceExtensionProperties(gpu, NULL, &count, NULL) != VK_SUCCESS)
        return false;
    VkExtensionProperties *all = calloc(count + 1, sizeof(*all));
    bool offered = false;
    if (all && instance->next.EnumerateDeviceExtensionProperties(gpu, NULL, &count, all) >= 0) {
        for (uint32_t i = 0; i < count; i++)
            offered |= strcmp(all[i].extensionName, name) == 0;
    }
    free(all);
    return offered;
}

/* The loader reads a layer's extensions from its manifest only when a program names that layer,
 * which few do. So VK_EXT_frame_boundary is added to the device's own list too. */
VKAPI_ATTR VkResult VKAPI_CALL ut_layer_EnumerateDeviceExtensionProperties(
    VkPhysicalDevice gpu, const char *layer, uint32_t *count, VkExtensionProperties *properties)
{
    static const VkExtensionProperties own = {"VK_EXT_frame_boundary", 1};
    const struct ut_layer_instance *instance = ut_layer_instance_find(gpu);
    const uint32_t capacity = properties ? *count : 0;
    const VkResult result =
        instance->next.EnumerateDeviceExtensionProperties(gpu, layer, count, properties);
    if (result != VK_SUCCESS || (layer && *layer) || !instance->traces ||
        ut_layer_gpu_offers(instance, gpu, own.extensionName))
        return result;

    if (properties && *count == capacity)
        return VK_INCOMPLETE;
    if (properties)
        properties[*count] = own;
    ++*count;
    return VK_SUCCESS;
}

static void report_own_features(VkPhysicalDeviceFeatures2 *features)
{
    VkPhysicalDeviceFrameBoundaryFeaturesEXT *boundary = (void *)ut_vk_find_struct(
        features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT);
    if (boundary)
        boundary->frameBoundary = VK_TRUE;
}

VKAPI_ATTR void VKAPI_CALL ut_layer_GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu,
                                                               VkPhysicalDeviceFeatures2 *features)
{
    ut_layer_instance_find(gpu)->next.GetPhysicalDeviceFeatures2(gpu, features);
    report_own_features(features);
}

VKAPI_ATTR void VKAPI_CALL
ut_layer_GetPhysicalDeviceFeatures2KHR(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *features)
{
    ut_layer_instance_find(gpu)->next.GetPhysicalDeviceFeatures2KHR(gpu, features);
    report_own_features(features);
}
