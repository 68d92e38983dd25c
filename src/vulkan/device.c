#include "vulkan/device.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/settings.h"
#include "model/statistics.h"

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

/* Every GPU of these makers renders in tiles. A translation layer, such as MoltenVK or Venus,
 * passes the maker on. */
static bool vendor_makes_tilers(uint32_t vendor)
{
    enum {
        IMAGINATION = 0x1010,
        APPLE = 0x106b,
        ARM = 0x13b5,
        BROADCOM = 0x14e4,
        QUALCOMM = 0x5143
    };
    return vendor == IMAGINATION || vendor == APPLE || vendor == ARM || vendor == BROADCOM ||
           vendor == QUALCOMM;
}

/* Some drivers for those GPUs give another vendor, such as Mesa. Older headers lack some names. */
static bool driver_is_for_tilers(VkDriverId driver)
{
    enum {
        TURNIP = 18,
        V3DV = 19,
        PANVK = 20,
        IMAGINATION_MESA = 25,
        HONEYKRISP = 26
    };
    static const int drivers[] = {
        VK_DRIVER_ID_IMAGINATION_PROPRIETARY,
        VK_DRIVER_ID_QUALCOMM_PROPRIETARY,
        VK_DRIVER_ID_ARM_PROPRIETARY,
        VK_DRIVER_ID_BROADCOM_PROPRIETARY,
        TURNIP,
        V3DV,
        PANVK,
        IMAGINATION_MESA,
        HONEYKRISP,
    };
    for (size_t i = 0; i < UT_COUNT(drivers); i++) {
        if ((int)driver == drivers[i])
            return true;
    }
    return false;
}

/* Returns 0 where it is unknown. Asking takes an instance extension, which the layer always
 * enables, or Vulkan 1.1. We are not told the version, but a device has its functions only from
 * then on. */
static VkDriverId driver_id(const struct u_trace_vk_device_params *params,
                            PFN_vkGetDeviceProcAddr get,
                            const VkPhysicalDeviceProperties *properties)
{
    UT_VK_INSTANCE_FUNCTION(params, GetPhysicalDeviceProperties2);
    UT_VK_INSTANCE_FUNCTION(params, GetPhysicalDeviceProperties2KHR);
    PFN_vkGetPhysicalDeviceProperties2 ask = GetPhysicalDeviceProperties2KHR;
    if (!ask && get(params->device, "vkTrimCommandPool"))
        ask = GetPhysicalDeviceProperties2;
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &driver};
    if (ask && properties->apiVersion >= VK_API_VERSION_1_2)
        ask(params->physical_device, &all);
    return driver.driverID;
}

static void describe_device(struct u_trace_vk_device *device,
                            const struct u_trace_vk_device_params *params,
                            PFN_vkGetDeviceProcAddr get, bool interposed)
{
    UT_VK_INSTANCE_FUNCTION(params, GetPhysicalDeviceProperties);
    VkPhysicalDeviceProperties properties;
    GetPhysicalDeviceProperties(params->physical_device, &properties);
    device->period_ns = properties.limits.timestampPeriod;
    device->is_lavapipe = properties.vendorID == VK_VENDOR_ID_MESA &&
                          properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->is_tiler = ut_read_switch(
        "UTRACE_VK_TILER", vendor_makes_tilers(properties.vendorID) ||
                               driver_is_for_tilers(driver_id(params, get, &properties)));
    device->serializes = ut_read_switch("UTRACE_SERIALIZE", false);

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

static void init_queries(struct u_trace_vk_device *device)
{
    const uint32_t mesh_stages = 1u << UT_TASK_INVOCATIONS | 1u << UT_MESH_INVOCATIONS;
    const uint32_t sets[UT_VK_WORK_COUNT] = {
        [UT_VK_DRAWS] = UT_DRAW_STATISTICS,
        [UT_VK_MESH_DRAWS] = 1u << UT_FRAGMENT_INVOCATIONS |
                             (device->interposer.counts_mesh_shaders ? mesh_stages : 0),
        [UT_VK_DISPATCHES] = 1u << UT_COMPUTE_INVOCATIONS,
    };
    ut_vk_queries_init(&device->queries, &device->vk, device->handle, 0);
    for (size_t work = 0; work < UT_VK_WORK_COUNT; work++)
        ut_vk_queries_init(&device->statistics[work], &device->vk, device->handle, sets[work]);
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
    describe_device(device, params, get, interposer != NULL);
    ut_vk_calibrator_init(&device->calibrator, params, get);
    ut_vk_memory_init(&device->memory, &device->vk, params);
    init_queries(device);
    return describe_families(device, params) ? NULL : "out of memory";
}

uint32_t ut_vk_frame(const struct u_trace_vk_device *device)
{
    if (device->interposer.frame)
        return device->interposer.frame();
    return atomic_load_explicit(&device->frame, memory_order_relaxed);
}
