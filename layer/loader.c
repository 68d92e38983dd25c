/* What the Vulkan loader sees: one exported function, and the lookup of commands by name. */
#include <stdlib.h>
#include <string.h>

#include "caller.h"
#include "create_device.h"
#include "create_instance.h"
#include "device.h"
#include "hooks.h"
#include "physical_device.h"
#include "scopes.h"

#define INTERFACE_VERSION 2

static int compare_name(const void *name, const void *hook)
{
    return strcmp(name, ((const struct ut_layer_hook *)hook)->name);
}

static const struct ut_layer_hook *find_hook(const char *name)
{
    return bsearch(name, ut_layer_hooks, ut_layer_hook_count, sizeof(ut_layer_hooks[0]),
                   compare_name);
}

#define RETURN_IF_NAMED(name, command)    \
    if (strcmp(name, "vk" #command) == 0) \
    return (PFN_vkVoidFunction)ut_layer_##command

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL ut_layer_GetDeviceProcAddr(VkDevice handle,
                                                                           const char *name)
{
    RETURN_IF_NAMED(name, GetDeviceProcAddr);
    RETURN_IF_NAMED(name, DestroyDevice);

    const struct ut_layer_device *device = ut_layer_device_find(handle);
    if (device->backend && strcmp(name, UT_VK_INTERNAL_CALLS_NAME) == 0)
        return (PFN_vkVoidFunction)ut_layer_SetInternalCallsUTRACE;
    if (device->backend && strcmp(name, UT_VK_SUBMISSION_ID_NAME) == 0)
        return (PFN_vkVoidFunction)ut_layer_SetSubmissionIdUTRACE;

    const PFN_vkVoidFunction next = device->next_get_proc_addr(handle, name);
    const struct ut_layer_hook *hook = device->backend ? find_hook(name) : NULL;
    if (!hook)
        return next;
    PFN_vkVoidFunction loaded;
    memcpy(&loaded, (const char *)&device->next + hook->next_offset, sizeof(loaded));
    return loaded ? hook->function : next;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL ut_layer_GetInstanceProcAddr(VkInstance handle,
                                                                             const char *name)
{
    RETURN_IF_NAMED(name, GetInstanceProcAddr);
    RETURN_IF_NAMED(name, GetScopeInterfaceUTRACE);
    RETURN_IF_NAMED(name, CreateInstance);
    RETURN_IF_NAMED(name, DestroyInstance);
    RETURN_IF_NAMED(name, CreateDevice);
    RETURN_IF_NAMED(name, GetDeviceProcAddr);
    RETURN_IF_NAMED(name, DestroyDevice);

    const struct ut_layer_instance *instance = handle ? ut_layer_instance_find(handle) : NULL;
    const PFN_vkVoidFunction next =
        instance ? instance->next.GetInstanceProcAddr(handle, name) : NULL;
    if (!next)
        return NULL;
    RETURN_IF_NAMED(name, EnumerateDeviceExtensionProperties);
    RETURN_IF_NAMED(name, GetPhysicalDeviceFeatures2);
    RETURN_IF_NAMED(name, GetPhysicalDeviceFeatures2KHR);

    /* The loader asks here for the device commands of instance extensions. */
    const struct ut_layer_hook *hook =
        instance->traces && strstr(name, "DebugUtils") ? find_hook(name) : NULL;
    return hook ? hook->function : next;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_physical_device_proc_addr(VkInstance handle,
                                                                              const char *name)
{
    const struct ut_layer_instance *instance = handle ? ut_layer_instance_find(handle) : NULL;
    if (!instance || !instance->next.GetPhysicalDeviceProcAddr)
        return NULL;
    return instance->next.GetPhysicalDeviceProcAddr(handle, name);
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    if (pVersionStruct->loaderLayerInterfaceVersion < INTERFACE_VERSION)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = INTERFACE_VERSION;
    pVersionStruct->pfnGetInstanceProcAddr = ut_layer_GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = ut_layer_GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = get_physical_device_proc_addr;
    return VK_SUCCESS;
}
