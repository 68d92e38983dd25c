#include "vulkan/device.h"

#include <stdlib.h>

/* A feature is in either its extension's structure or its core version's. */
#define HAS_FEATURE(info, feature, own_type, own_tag, core_type, core_tag)      \
    (has_feature(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##own_tag##_FEATURES,  \
                 offsetof(VkPhysicalDevice##own_type##Features, feature)) ||    \
     has_feature(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##core_tag##_FEATURES, \
                 offsetof(VkPhysicalDevice##core_type##Features, feature)))

static bool has_feature(const VkDeviceCreateInfo *info, VkStructureType type, size_t offset)
{
    const char *features = ut_vk_find_struct(info->pNext, type);
    return features && *(const VkBool32 *)(const void *)(features + offset);
}

static const char *why_untimed(const struct u_trace_vk_device *device,
                               const VkDeviceCreateInfo *info, uint32_t bits, bool needs_host)
{
    const VkDeviceGroupDeviceCreateInfo *group =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    if (group && group->physicalDeviceCount > 1)
        return "the device is a group of several GPUs";
    if (bits == 0 || bits > 64 || !(device->period_ns > 0))
        return "it has no timestamps";
    if (needs_host && !device->resets_by_host)
        return "it cannot reset queries, and the feature hostQueryReset is off";
    return NULL;
}

static struct ut_vk_family describe_family(const struct u_trace_vk_device *device,
                                           const VkDeviceCreateInfo *info, uint32_t index,
                                           const VkQueueFamilyProperties *properties)
{
    const bool needs_host =
        !(properties->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT));
    struct ut_vk_family family = {
        .index = index,
        .why_untimed = why_untimed(device, info, properties->timestampValidBits, needs_host),
        .timestamp_bits = properties->timestampValidBits,
    };
    if (!family.why_untimed)
        family.timing = needs_host ? UT_VK_TIMED_BY_HOST : UT_VK_TIMED;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        if (info->pQueueCreateInfos[i].queueFamilyIndex == index)
            family.queue_count += info->pQueueCreateInfos[i].queueCount;
    }
    return family;
}

static bool describe_families(struct u_trace_vk_device *device,
                              const struct u_trace_vk_device_params *params)
{
    UT_VK_INSTANCE_FUNCTION(params, GetPhysicalDeviceQueueFamilyProperties);
    uint32_t count = 0;
    GetPhysicalDeviceQueueFamilyProperties(params->physical_device, &count, NULL);
    VkQueueFamilyProperties *properties = calloc(count, sizeof(*properties));
    device->families = calloc(count, sizeof(*device->families));
    if (properties && device->families) {
        GetPhysicalDeviceQueueFamilyProperties(params->physical_device, &count, properties);
        for (uint32_t i = 0; i < count; i++)
            device->families[i] = describe_family(device, params->create_info, i, &properties[i]);
        device->family_count = count;
    }
    free(properties);
    return device->family_count > 0;
}

const struct ut_vk_family *ut_vk_family(const struct u_trace_vk_device *device, uint32_t index)
{
    static const struct ut_vk_family unknown = {.why_untimed = "its queue family does not exist"};
    return index < device->family_count ? &device->families[index] : &unknown;
}

static void describe_device(struct u_trace_vk_device *device,
                            const struct u_trace_vk_device_params *params, bool interposed)
{
    UT_VK_INSTANCE_FUNCTION(params, GetPhysicalDeviceProperties);
    VkPhysicalDeviceProperties properties;
    GetPhysicalDeviceProperties(params->physical_device, &properties);
    device->period_ns = properties.limits.timestampPeriod;
    device->is_lavapipe = properties.vendorID == VK_VENDOR_ID_MESA &&
                          properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;

    const VkDeviceCreateInfo *info = params->create_info;
    device->can_suspend = HAS_FEATURE(info, dynamicRendering, DynamicRendering, DYNAMIC_RENDERING,
                                      Vulkan13, VULKAN_1_3);
    device->resets_by_host =
        device->vk.ResetQueryPool &&
        HAS_FEATURE(info, hostQueryReset, HostQueryReset, HOST_QUERY_RESET, Vulkan12, VULKAN_1_2);
    device->defers_until_first_action =
        interposed &&
        (device->can_suspend || ut_vk_has_extension(info, "VK_KHR_performance_query"));
}

const char *ut_vk_device_init(struct u_trace_vk_device *device,
                              const struct u_trace_vk_device_params *params,
                              const struct ut_vk_interposer *interposer)
{
    /* A layer must not ask the chain below it for this: some loaders crash. */
    const PFN_vkGetDeviceProcAddr get =
        interposer ? interposer->get_device_proc_addr
                   : (PFN_vkGetDeviceProcAddr)params->get_instance_proc_addr(params->instance,
                                                                             "vkGetDeviceProcAddr");
    if (!get || !ut_vk_load_functions(&device->vk, get, params->device))
        return "a core Vulkan function is missing";

    device->handle = params->device;
    device->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (interposer) {
        device->interposer = *interposer;
    } else {
        device->set_internal_calls =
            (PFN_ut_vk_set_internal_calls)get(params->device, UT_VK_INTERNAL_CALLS_NAME);
        device->set_submission_id =
            (PFN_ut_vk_set_submission_id)get(params->device, UT_VK_SUBMISSION_ID_NAME);
    }
    describe_device(device, params, interposer != NULL);
    ut_vk_calibrator_init(&device->calibrator, params, get);
    ut_vk_memory_init(&device->memory, &device->vk, params);
    ut_vk_queries_init(&device->queries, &device->vk, device->handle);
    return describe_families(device, params) ? NULL : "out of memory";
}

uint32_t ut_vk_frame(const struct u_trace_vk_device *device)
{
    if (device->interposer.frame)
        return device->interposer.frame();
    return atomic_load_explicit(&device->frame, memory_order_relaxed);
}
