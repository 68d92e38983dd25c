#include "vkx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEVICES = 16,
    MAX_FAMILIES = 16,
    MAX_ENABLED_EXTENSIONS = 32,
    MAX_EXTENSIONS = 1024,
};

void vkx_check(VkResult result, const char *what)
{
    if (result >= 0)
        return;
    fprintf(stderr, "%s: Vulkan error %d\n", what, result);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        fputs("No Vulkan driver was found; mesa-vulkan-drivers has one that needs no GPU.\n",
              stderr);
    exit(EXIT_FAILURE);
}

static uint32_t count_names(const char *const *names)
{
    uint32_t count = 0;
    while (names && names[count])
        count++;
    return count;
}

/* A null device stands for the instance. */
static bool has_extension(VkPhysicalDevice device, const char *name)
{
    uint32_t count = MAX_EXTENSIONS;
    VkExtensionProperties *all = calloc(count, sizeof(*all));
    VKX_CHECK(all ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
    VKX_CHECK(device ? vkEnumerateDeviceExtensionProperties(device, NULL, &count, all)
                     : vkEnumerateInstanceExtensionProperties(NULL, &count, all));
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= strcmp(all[i].extensionName, name) == 0;
    free(all);
    return found;
}

bool vkx_has_instance_extension(const char *name)
{
    return has_extension(VK_NULL_HANDLE, name);
}

bool vkx_has_device_extension(const struct vkx *vk, const char *name)
{
    return has_extension(vk->physical_device, name);
}

static VkPhysicalDevice choose_device(VkInstance instance)
{
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    VkResult result = vkEnumeratePhysicalDevices(instance, &count, devices);
    vkx_check(result < 0 || count == 0 ? VK_ERROR_INCOMPATIBLE_DRIVER : VK_SUCCESS,
              "vkEnumeratePhysicalDevices");
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
            return devices[i];
    }
    return devices[0];
}

static uint32_t choose_family(VkPhysicalDevice device)
{
    const VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    uint32_t family = 0;
    while (family < count && (families[family].queueFlags & needed) != needed)
        family++;
    vkx_check(family < count ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT, "a graphics queue");
    return family;
}

void vkx_create_instance(struct vkx *vk, uint32_t api_version, const char *const *extensions)
{
    const char *enabled[MAX_ENABLED_EXTENSIONS] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
    uint32_t count = count_names(extensions);
    VKX_CHECK(count < MAX_ENABLED_EXTENSIONS ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS);
    for (uint32_t i = 0; i < count; i++)
        enabled[i + 1] = extensions[i];

    VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .apiVersion = api_version,
    };
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .enabledExtensionCount = count + 1,
        .ppEnabledExtensionNames = enabled,
    };
    *vk = (struct vkx){0};
    VKX_CHECK(vkCreateInstance(&info, NULL, &vk->instance));
    vk->physical_device = choose_device(vk->instance);
    vk->queue_family = choose_family(vk->physical_device);
}

void vkx_create_device(struct vkx *vk, const void *features, const char *const *extensions)
{
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = vk->queue_family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = count_names(extensions),
        .ppEnabledExtensionNames = extensions,
    };
    VKX_CHECK(vkCreateDevice(vk->physical_device, &info, NULL, &vk->device));
    vkGetDeviceQueue(vk->device, vk->queue_family, 0, &vk->queue);

    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = vk->queue_family,
    };
    VKX_CHECK(vkCreateCommandPool(vk->device, &pool, NULL, &vk->command_pool));
}

void vkx_destroy(struct vkx *vk)
{
    if (vk->device) {
        VKX_CHECK(vkDeviceWaitIdle(vk->device));
        vkDestroyCommandPool(vk->device, vk->command_pool, NULL);
        vkDestroyDevice(vk->device, NULL);
    }
    vkDestroyInstance(vk->instance, NULL);
}
