#include "names.h"

#include <stdio.h>

#include "commands.h"
#include "queue.h"

static void *dispatchable(uint64_t handle)
{
    return (void *)(uintptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

static void name_commands(struct ut_layer_commands *commands, const char *name)
{
    if (!commands)
        return;
    snprintf(commands->name, sizeof(commands->name), "%s", name);
    ut_vk_name_commands(commands->trace, *name ? name : NULL);
}

static void name_queue(struct ut_layer_queue *queue, const char *name)
{
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    ut_vk_name_queue(queue->backend, *name ? name : NULL);
    pthread_mutex_unlock(&queue->lock);
}

void ut_layer_name_set(struct ut_layer_device *device, VkObjectType type, uint64_t handle,
                       const char *name)
{
    name = ut_layer_text(name);
    if (!handle || !device->backend)
        return;
    if (type == VK_OBJECT_TYPE_COMMAND_BUFFER)
        name_commands(ut_layer_commands_find(dispatchable(handle)), name);
    else if (type == VK_OBJECT_TYPE_QUEUE)
        name_queue(ut_layer_queue_find(dispatchable(handle)), name);
    else if (type == VK_OBJECT_TYPE_PIPELINE || type == (VkObjectType)VK_OBJECT_TYPE_SHADER_EXT)
        ut_layer_object_add(&device->objects,
                            type == VK_OBJECT_TYPE_PIPELINE ? UT_LAYER_PIPELINE_NAME
                                                            : UT_LAYER_SHADER_NAME,
                            handle, name, strlen(name) + 1);
}
