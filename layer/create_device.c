#include "create_device.h"

#include <stdlib.h>

#include <utrace/cpu.h>

#include "base/settings.h"
#include "caller.h"
#include "chain.h"
#include "cpu/frames.h"
#include "executables.h"
#include "extensions.h"
#include "hooks.h"
#include "interpose/reserve.h"
#include "interpose/thread_times.h"
#include "memory.h"
#include "physical_device.h"
#include "pools.h"
#include "queue.h"
#include "recording.h"

static struct ut_layer_device reserve_device;
static struct ut_reserve reserve = {.record = &reserve_device, .size = sizeof(reserve_device)};

static VkLayerDeviceCreateInfo *find_loader_info(const void *chain, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *info;
    while ((info = ut_vk_find_struct(chain, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)) &&
           info->function != function)
        chain = info->pNext;
    return (VkLayerDeviceCreateInfo *)info;
}

static void load_next(struct ut_layer_device *device, const struct ut_layer_instance *instance)
{
    for (size_t i = 0; i < ut_layer_hook_count; i++) {
        const struct ut_layer_hook *hook = &ut_layer_hooks[i];
        PFN_vkVoidFunction next = device->next_get_proc_addr(device->handle, hook->name);
        /* These belong to an instance extension, and the loader may be all that implements them. */
        if (!next && strstr(hook->name, "DebugUtils"))
            next = instance->next.GetInstanceProcAddr(instance->handle, hook->name);
        memcpy((char *)&device->next + hook->next_offset, &next, sizeof(next));
    }
    device->next_destroy =
        (PFN_vkDestroyDevice)device->next_get_proc_addr(device->handle, "vkDestroyDevice");
}

static void start_tracing(struct ut_layer_device *device, const struct ut_layer_instance *instance,
                          const struct ut_layer_device_request *request)
{
    const VkDeviceCreateInfo *info = &request->info;
    const VkLayerDeviceCreateInfo *loader = find_loader_info(info->pNext, VK_LOADER_DATA_CALLBACK);
    if (!loader)
        return;
    const struct u_trace_vk_device_params params = {
        .get_instance_proc_addr = instance->next.GetInstanceProcAddr,
        .instance = instance->handle,
        .physical_device = device->gpu.handle,
        .device = device->handle,
        .create_info = info,
    };
    const struct ut_vk_interposer interposer = {
        .get_device_proc_addr = device->next_get_proc_addr,
        .set_loader_data = loader->u.pfnSetDeviceLoaderData,
        .enclose = ut_layer_commands_enclose,
        .submission_id = ut_layer_callers_submission_id,
        .frame = ut_frame_number,
        .counts_mesh_shaders = request->has_mesh_statistics,
        .is_beneath_other_api = instance->is_beneath_opengl,
    };
    device->is_beneath_opengl = instance->is_beneath_opengl;
    device->backend = ut_vk_device_create(&params, &interposer);
    device->captures_indirects = device->backend && (ut_settings()->words & UT_WORD_INDIRECTS);
    ut_layer_memory_init(device, instance);
    device->takes_statistics = request->has_statistics;
    device->takes_shader_statistics = request->has_shader_statistics;
    device->inherits_queries = request->inherits_queries;
}

static VkResult create_below(struct ut_layer_device *device, struct ut_layer_instance *instance,
                             const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                             VkDevice *handle)
{
    VkLayerDeviceCreateInfo *link = find_loader_info(info->pNext, VK_LAYER_LINK_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerDeviceLink *below = link->u.pLayerInfo;
    const PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)below->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    device->next_get_proc_addr = below->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = below->pNext;

    struct ut_layer_device_request request = {.info = *info};
    if (instance->traces) {
        ut_layer_extend_device(&request, instance, &device->gpu);
        device->has_creation_feedback = request.has_creation_feedback;
        if (device->gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
            ut_thread_times_note_software_device();
        ut_thread_times_sample();
    }
    VkResult result;
    {
        U_TRACE_SCOPE_WITH((U_TRACE_ROLE(CREATE)), "vkCreateDevice");
        result = create(device->gpu.handle, &request.info, allocator, handle);
    }
    if (result == VK_SUCCESS) {
        device->handle = *handle;
        load_next(device, instance);
        if (instance->traces)
            start_tracing(device, instance, &request);
    }
    ut_layer_device_request_fini(&request);
    return result;
}

static void destroy(struct ut_layer_device *device, const VkAllocationCallbacks *allocator)
{
    ut_thread_times_sample();
    ut_layer_executables_flush(device);
    ut_layer_memory_fini(device);
    ut_layer_pools_remove(device);
    ut_layer_queues_remove(device);
    u_trace_vk_device_destroy(device->backend);
    if (device->handle)
        device->next_destroy(device->handle, allocator);
    for (size_t i = 0; i < UT_LAYER_TABLE_COUNT; i++)
        ut_objects_fini(&device->tables[i]);
    pthread_mutex_destroy(&device->queues_lock);
    ut_reserve_free(&reserve, device);
}

VKAPI_ATTR VkResult VKAPI_CALL ut_layer_CreateDevice(VkPhysicalDevice gpu,
                                                     const VkDeviceCreateInfo *info,
                                                     const VkAllocationCallbacks *allocator,
                                                     VkDevice *handle)
{
    struct ut_layer_instance *instance = ut_layer_instance_find(gpu);
    struct ut_layer_device *device = ut_reserve_allocate(&reserve);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (size_t i = 0; i < UT_LAYER_TABLE_COUNT; i++)
        ut_objects_init(&device->tables[i]);
    pthread_mutex_init(&device->queues_lock, NULL);
    ut_layer_gpu_init(&device->gpu, instance, gpu);

    const VkResult result = create_below(device, instance, info, allocator, handle);
    if (result == VK_SUCCESS)
        ut_handle_add_embedded(&device->entry, ut_layer_dispatch_key(*handle), device);
    else
        destroy(device, allocator);
    return result;
}

VKAPI_ATTR void VKAPI_CALL ut_layer_DestroyDevice(VkDevice handle,
                                                  const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct ut_layer_device *device = ut_layer_device_find(handle);
    ut_handle_remove(ut_layer_dispatch_key(handle));
    destroy(device, allocator);
}
