/* Devices, and the table of hooks. */
#pragma once

#include <stdatomic.h>

#include "instance.h"
#include "layer_api.h"
#include "objects.h"
#include "vulkan/interpose.h"

struct ut_layer_device {
    struct ut_layer_root root;
    VkDevice handle;
    struct ut_layer_next next;
    PFN_vkGetDeviceProcAddr next_get_proc_addr;
    PFN_vkDestroyDevice next_destroy;
    struct ut_layer_gpu gpu;

    struct u_trace_vk_device *backend; /* NULL where nothing is traced */
    struct ut_layer_objects objects;
    bool captures_indirects;
    atomic_bool marks_frames; /* it has used VK_EXT_frame_boundary, so presents end no frames */

    pthread_mutex_t queues_lock;
    struct ut_layer_queue *queues;
};

struct ut_layer_hook {
    const char *name;
    PFN_vkVoidFunction function;
    size_t next_offset; /* in struct ut_layer_next */
};

/* Generated from tables/hooks.py, and sorted by name. */
extern const struct ut_layer_hook ut_layer_hooks[];
extern const size_t ut_layer_hook_count;

/* Takes a device, or one of its queues or command buffers. */
static inline struct ut_layer_device *ut_layer_device_find(const void *handle)
{
    return ut_layer_handle_find(ut_layer_dispatch_key(handle));
}

VKAPI_ATTR VkResult VKAPI_CALL ut_layer_CreateDevice(VkPhysicalDevice gpu,
                                                     const VkDeviceCreateInfo *info,
                                                     const VkAllocationCallbacks *allocator,
                                                     VkDevice *handle);
VKAPI_ATTR void VKAPI_CALL ut_layer_DestroyDevice(VkDevice handle,
                                                  const VkAllocationCallbacks *allocator);
