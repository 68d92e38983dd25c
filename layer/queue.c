#include "queue.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/keep_errno.h"
#include "chain.h"
#include "cpu/frames.h"
#include "interpose/thread_times.h"

static const char *kind_of(VkQueueFlags flags)
{
    if (flags & VK_QUEUE_GRAPHICS_BIT)
        return "Graphics";
    if (flags & VK_QUEUE_COMPUTE_BIT)
        return "Compute";
    return flags & VK_QUEUE_TRANSFER_BIT ? "Transfer" : "Other";
}

static void create_queue(struct ut_layer_device *device, VkQueue handle, uint32_t family,
                         uint32_t index)
{
    char name[2 * VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    snprintf(name, sizeof(name), "%s queue %u.%u, %s",
             kind_of(ut_layer_gpu_family(&device->gpu, family).queueFlags), family, index,
             device->gpu.properties.deviceName);

    struct ut_layer_queue *queue = malloc(sizeof(*queue));
    if (queue) {
        *queue = (struct ut_layer_queue){
            .handle = handle,
            .device = device,
            .next_of_device = device->queues,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .backend = u_trace_vk_queue_create(device->backend, handle, family, name),
        };
    }
    if (queue && queue->backend && ut_handle_add(handle, queue)) {
        device->queues = queue;
        return;
    }
    free(queue);
    ut_interpose_out_of_memory();
}

void ut_layer_queue_add(struct ut_layer_device *device, VkQueue handle, uint32_t family,
                        uint32_t index)
{
    UT_KEEP_ERRNO;
    pthread_mutex_lock(&device->queues_lock);
    if (handle && !ut_layer_queue_find(handle))
        create_queue(device, handle, family, index);
    pthread_mutex_unlock(&device->queues_lock);
}

void ut_layer_queues_remove(struct ut_layer_device *device)
{
    while (device->queues) {
        struct ut_layer_queue *queue = device->queues;
        device->queues = queue->next_of_device;
        ut_handle_remove(queue->handle);
        pthread_mutex_destroy(&queue->lock);
        free(queue);
    }
}

void ut_layer_end_frame(struct ut_layer_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    u_trace_vk_end_frame(queue->backend);
    pthread_mutex_unlock(&queue->lock);
    ut_thread_times_sample();
    ut_frame_end_by_interposer();
}

void ut_layer_frame_may_end(struct ut_layer_queue *queue, const void *chain)
{
    const VkFrameBoundaryEXT *boundary =
        ut_vk_find_struct(chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
    if (boundary && (boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT)) {
        atomic_store(&queue->device->marks_frames, true);
        ut_layer_end_frame(queue);
    }
}
