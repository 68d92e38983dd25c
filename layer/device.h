/* The layer's record of a device. */
#pragma once

#include <stdatomic.h>

#include "instance.h"
#include "interpose/objects.h"
#include "layer_api.h"
#include "vulkan/interpose.h"

/* Handles of different types may be equal, so each type has its own table, as have its names. */
enum ut_layer_table {
    UT_LAYER_POOL,
    UT_LAYER_QUERY_POOL,
    UT_LAYER_RENDER_PASS,
    UT_LAYER_FRAMEBUFFER,
    UT_LAYER_FRAMEBUFFER_NAME,
    UT_LAYER_BUFFER,
    UT_LAYER_ADDRESSED_BUFFER,
    UT_LAYER_IMAGE,
    UT_LAYER_IMAGE_NAME,
    UT_LAYER_VIEW,
    UT_LAYER_VIEW_NAME,
    UT_LAYER_SWAPCHAIN,
    UT_LAYER_SEMAPHORE,
    UT_LAYER_MODULE,
    UT_LAYER_MODULE_NAME,
    UT_LAYER_PIPELINE,
    UT_LAYER_PIPELINE_NAME,
    UT_LAYER_SHADER,
    UT_LAYER_SHADER_NAME,
    UT_LAYER_TABLE_COUNT,
};

struct ut_layer_device {
    struct ut_handle_entry entry;
    VkDevice handle;
    struct ut_layer_next next;
    PFN_vkGetDeviceProcAddr next_get_proc_addr;
    PFN_vkDestroyDevice next_destroy;
    struct ut_layer_gpu gpu;

    struct u_trace_vk_device *backend; /* NULL where nothing is traced */
    struct ut_objects tables[UT_LAYER_TABLE_COUNT];
    struct ut_layer_memory *memory; /* NULL where nothing is traced */
    bool captures_indirects;
    bool has_creation_feedback;
    bool takes_statistics, takes_shader_statistics, inherits_queries;
    bool is_beneath_opengl;   /* see zink.h */
    atomic_bool marks_frames; /* it has used VK_EXT_frame_boundary, so presents end no frames */

    /* The fence of the last acquire, until a submit uses it. A wait for it is for the display. */
    _Atomic uint64_t acquire_fence;

    /* The figures of shaders that were compiled while nothing was recording. */
    struct ut_layer_executable *_Atomic unwritten_executables;
    atomic_uint unwritten_executable_count;

    pthread_mutex_t queues_lock;
    struct ut_layer_queue *queues;
};

/* Takes a device, or one of its queues or command buffers. */
static inline struct ut_layer_device *ut_layer_device_find(const void *handle)
{
    return ut_handle_find(ut_layer_dispatch_key(handle));
}
