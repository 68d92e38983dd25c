/* Instances, and what the layer asks of physical devices. */
#pragma once

#include "handles.h"
#include "vulkan_api.h"

#include <vulkan/vk_layer.h>

#define UT_LAYER_MAX_FAMILIES 32

struct ut_layer_instance {
    struct ut_layer_root root;
    VkInstance handle;
    uint32_t api_version;
    bool traces; /* false where no output is asked for: then every command passes through */
    struct {
        PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
        PFN_GetPhysicalDeviceProcAddr GetPhysicalDeviceProcAddr;
        PFN_vkDestroyInstance DestroyInstance;
        PFN_vkEnumerateDeviceExtensionProperties EnumerateDeviceExtensionProperties;
        PFN_vkGetPhysicalDeviceProperties GetPhysicalDeviceProperties;
        PFN_vkGetPhysicalDeviceQueueFamilyProperties GetPhysicalDeviceQueueFamilyProperties;
        PFN_vkGetPhysicalDeviceFeatures2 GetPhysicalDeviceFeatures2;
        PFN_vkGetPhysicalDeviceFeatures2KHR GetPhysicalDeviceFeatures2KHR;
    } next;
};

struct ut_layer_gpu {
    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties;
    VkQueueFamilyProperties families[UT_LAYER_MAX_FAMILIES];
};

/* Takes an instance or one of its physical devices. */
static inline struct ut_layer_instance *ut_layer_instance_find(const void *handle)
{
    return ut_layer_handle_find(ut_layer_dispatch_key(handle));
}

void ut_layer_gpu_init(struct ut_layer_gpu *gpu, const struct ut_layer_instance *instance,
                       VkPhysicalDevice handle);

/* Zeros for a family that does not exist. */
static inline VkQueueFamilyProperties ut_layer_gpu_family(const struct ut_layer_gpu *gpu,
                                                          uint32_t family)
{
    return family < UT_LAYER_MAX_FAMILIES ? gpu->families[family] : (VkQueueFamilyProperties){0};
}

VKAPI_ATTR VkResult VKAPI_CALL ut_layer_CreateInstance(const VkInstanceCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkInstance *handle);
VKAPI_ATTR void VKAPI_CALL ut_layer_DestroyInstance(VkInstance handle,
                                                    const VkAllocationCallbacks *allocator);
VKAPI_ATTR void VKAPI_CALL ut_layer_GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu,
                                                               VkPhysicalDeviceFeatures2 *features);
VKAPI_ATTR void VKAPI_CALL
ut_layer_GetPhysicalDeviceFeatures2KHR(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *features);
