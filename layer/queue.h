/* Queues, and the frames that end on them. */
#pragma once

#include "device.h"

struct ut_layer_queue {
    VkQueue handle;
    struct ut_layer_device *device;
    struct ut_layer_queue *next_of_device;
    /* Guards `backend`, because several threads may use an internally synchronised queue at once.
     */
    pthread_mutex_t lock;
    struct u_trace_vk_queue *backend;
};

/* Returns NULL for a queue that is not traced. */
static inline struct ut_layer_queue *ut_layer_queue_find(VkQueue handle)
{
    return ut_handle_find(handle);
}

/* May be repeated for a queue. Accepts a null handle. */
void ut_layer_queue_add(struct ut_layer_device *device, VkQueue handle, uint32_t family,
                        uint32_t index);
void ut_layer_queues_remove(struct ut_layer_device *device);

void ut_layer_end_frame(struct ut_layer_queue *queue);

/* Ends the frame if `chain`, the pNext of a submit or present, has a VkFrameBoundaryEXT that says
 * so. */
void ut_layer_frame_may_end(struct ut_layer_queue *queue, const void *chain);
