/* Creates and destroys a traced device, with the queues and command buffers that it owns. */
#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "vulkan/commands.h"
#include "vulkan/queue.h"
#include "vulkan/timestamps.h"

struct u_trace_vk_device *ut_vk_device_create(const struct u_trace_vk_device_params *params,
                                              const struct ut_vk_interposer *interposer)
{
    UT_KEEP_ERRNO;
    if (!params->get_instance_proc_addr || !params->instance || !params->physical_device ||
        !params->device || !params->create_info) {
        ut_log("cannot trace a Vulkan device: a field of u_trace_vk_device_params is not set");
        return NULL;
    }

    struct u_trace_vk_device *device = calloc(1, sizeof(*device));
    const char *failure = device ? ut_vk_device_init(device, params, interposer) : "out of memory";
    if (!failure && !ut_vk_recording_context_init(&device->recording_context))
        failure = "out of memory";
    if (!failure)
        return device;

    ut_log("cannot trace a Vulkan device: %s", failure);
    if (device)
        free(device->families);
    free(device);
    return NULL;
}

struct u_trace_vk_device *u_trace_vk_device_create(const struct u_trace_vk_device_params *params)
{
    return ut_vk_device_create(params, NULL);
}

void u_trace_vk_device_destroy(struct u_trace_vk_device *device)
{
    if (!device)
        return;
    UT_KEEP_ERRNO;

    bool unused = true;
    while (device->queues) {
        struct u_trace_vk_queue *queue = device->queues;
        device->queues = queue->next;
        unused &= ut_vk_queue_destroy(queue);
    }
    for (size_t i = 0; i < device->commands.capacity; i++)
        ut_vk_commands_destroy(device->commands.slots[i].value);
    ut_map_fini(&device->commands);
    u_trace_context_fini(&device->recording_context);

    /* A hung GPU may still write to our queries and memory, and a worker that is stuck in the
     * driver may still return to code that reads the device. All of it is then leaked. */
    if (!unused)
        return;
    ut_vk_set_internal(device, true);
    ut_vk_queries_fini(&device->queries);
    for (size_t work = 0; work < UT_VK_WORK_COUNT; work++)
        ut_vk_queries_fini(&device->statistics[work]);
    ut_vk_memory_fini(&device->memory);
    ut_vk_set_internal(device, false);
    free(device->families);
    free(device);
}
