#include "create_instance.h"

#include <stdlib.h>
#include <utrace/gpu.h>

#include "base/settings.h"
#include "capture/switches.h"
#include "chain.h"
#include "extensions.h"
#include "interpose/reserve.h"
#include "layer_switches.h"
#include "layer_tracepoints.h"
#include "zink.h"

static struct ut_layer_instance reserve_instance;
static struct ut_reserve reserve = {.record = &reserve_instance, .size = sizeof(reserve_instance)};

static void configure_toggles(void)
{
    utrace_vk_tracepoint_config_variable();
#define OFFER(name, description, bit) \
    ut_switch_offer(name, description, &utrace_vk_tracepoint, bit);
    UT_LAYER_SWITCHES(OFFER)
#undef OFFER
}

/* Hooks are chosen when a device is created, so a capture that the program starts later can't turn
 * them on. Only the environment can. */
static bool any_output_is_wanted(void)
{
    const struct ut_settings *settings = ut_settings();
    return (settings->words & ~(UT_WORD_MARKERS | UT_WORD_INDIRECTS)) || settings->pftrace_path ||
           settings->recorder_name || secure_getenv("SYSPROF_CONTROL_FD");
}

static VkLayerInstanceCreateInfo *find_link(const void *chain)
{
    const VkLayerInstanceCreateInfo *link;
    while ((link = ut_vk_find_struct(chain, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)) &&
           link->function != VK_LAYER_LINK_INFO)
        chain = link->pNext;
    return (VkLayerInstanceCreateInfo *)link;
}

static void load_next(struct ut_layer_instance *instance)
{
#define LOAD(name)        \
    instance->next.name = \
        (PFN_vk##name)instance->next.GetInstanceProcAddr(instance->handle, "vk" #name)
    LOAD(DestroyInstance);
    LOAD(EnumerateDeviceExtensionProperties);
    LOAD(GetPhysicalDeviceProperties);
    LOAD(GetPhysicalDeviceQueueFamilyProperties);
    LOAD(GetPhysicalDeviceFeatures);
    LOAD(GetPhysicalDeviceFeatures2);
    LOAD(GetPhysicalDeviceFeatures2KHR);
    LOAD(GetPhysicalDeviceMemoryProperties);
    LOAD(GetPhysicalDeviceMemoryProperties2);
    LOAD(GetPhysicalDeviceMemoryProperties2KHR);
#undef LOAD
}

static VkResult create_below(const struct ut_layer_instance *instance, VkInstanceCreateInfo info,
                             const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    const PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)instance->next.GetInstanceProcAddr(NULL, "vkCreateInstance");
    const bool extend = instance->traces && instance->api_version < VK_API_VERSION_1_1;
    void *extensions = extend ? ut_layer_extend_instance(&info) : NULL;
    const VkResult result = create(&info, allocator, handle);
    free(extensions);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL ut_layer_CreateInstance(const VkInstanceCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link = find_link(info->pNext);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    struct ut_layer_instance *instance = ut_reserve_allocate(&reserve);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->next.GetInstanceProcAddr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    instance->next.GetPhysicalDeviceProcAddr = link->u.pLayerInfo->pfnNextGetPhysicalDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    instance->api_version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;
    instance->traces = any_output_is_wanted();
    instance->is_beneath_opengl = ut_layer_is_beneath_opengl(info->pApplicationInfo);

    const VkResult result = create_below(instance, *info, allocator, handle);
    if (result != VK_SUCCESS) {
        ut_reserve_free(&reserve, instance);
        return result;
    }
    instance->handle = *handle;
    load_next(instance);
    ut_handle_add_embedded(&instance->entry, ut_layer_dispatch_key(*handle), instance);
    if (instance->traces) {
        u_trace_state_init();
        configure_toggles();
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL ut_layer_DestroyInstance(VkInstance handle,
                                                    const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct ut_layer_instance *instance = ut_layer_instance_find(handle);
    ut_handle_remove(ut_layer_dispatch_key(handle));
    instance->next.DestroyInstance(handle, allocator);
    ut_reserve_free(&reserve, instance);
}
