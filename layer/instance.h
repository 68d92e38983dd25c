/* The layer's records of an instance and of a physical device. */
#pragma once

#include "interpose/handles.h"
#include "vulkan_api.h"

#include <vulkan/vk_layer.h>

#define UT_LAYER_MAX_FAMILIES 32

struct ut_layer_instance {
    struct ut_handle_entry entry;
    VkInstance handle;
    uint32_t api_version;
    bool traces; /* false where no output is asked for: then every command passes through */
    bool is_beneath_opengl; /* see zink.h */
    struct {
        PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
        PFN_GetPhysicalDeviceProcAddr GetPhysicalDeviceProcAddr;
        PFN_vkDestroyInstance DestroyInstance;
        PFN_vkEnumerateDeviceExtensionProperties EnumerateDeviceExtensionProperties;
        PFN_vkGetPhysicalDeviceProperties GetPhysicalDeviceProperties;
        PFN_vkGetPhysicalDeviceQueueFamilyProperties GetPhysicalDeviceQueueFamilyProperties;
        PFN_vkGetPhysicalDeviceFeatures GetPhysicalDeviceFeatures;
        PFN_vkGetPhysicalDeviceFeatures2 GetPhysicalDeviceFeatures2;
        PFN_vkGetPhysicalDeviceFeatures2KHR GetPhysicalDeviceFeatures2KHR;
        PFN_vkGetPhysicalDeviceMemoryProperties GetPhysicalDeviceMemoryProperties;
        PFN_vkGetPhysicalDeviceMemoryProperties2 GetPhysicalDeviceMemoryProperties2;
        PFN_vkGetPhysicalDeviceMemoryProperties2KHR GetPhysicalDeviceMemoryProperties2KHR;
    } next;
};

struct ut_layer_gpu {
    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties;
    VkQueueFamilyProperties families[UT_LAYER_MAX_FAMILIES];
};

/* The loader's dispatch table, which an instance shares with its physical devices, and a device
 * with its queues and command buffers. */
static inline const void *ut_layer_dispatch_key(const void *handle)
{
    return *(const void *const *)handle;
}

/* Takes an instance or one of its physical devices. */
static inline struct ut_layer_instance *ut_layer_instance_find(const void *handle)
{
    return ut_handle_find(ut_layer_dispatch_key(handle));
}

/* Returns zeros for a family that does not exist. */
static inline VkQueueFamilyProperties ut_layer_gpu_family(const struct ut_layer_gpu *gpu,
                                                          uint32_t family)
{
    return family < UT_LAYER_MAX_FAMILIES ? gpu->families[family] : (VkQueueFamilyProperties){0};
}
