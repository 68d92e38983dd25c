#include "names.h"

#include <stdio.h>

#include "commands.h"
#include "interpose/names.h"
#include "memory.h"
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

/* Returns UT_LAYER_TABLE_COUNT for a type whose names are not kept. */
static enum ut_layer_table table_of_names(uint32_t type)
{
    switch (type) {
    case VK_OBJECT_TYPE_PIPELINE:
        return UT_LAYER_PIPELINE_NAME;
    case VK_OBJECT_TYPE_SHADER_EXT:
        return UT_LAYER_SHADER_NAME;
    case VK_OBJECT_TYPE_SHADER_MODULE:
        return UT_LAYER_MODULE_NAME;
    case VK_OBJECT_TYPE_IMAGE:
        return UT_LAYER_IMAGE_NAME;
    case VK_OBJECT_TYPE_IMAGE_VIEW:
        return UT_LAYER_VIEW_NAME;
    case VK_OBJECT_TYPE_FRAMEBUFFER:
        return UT_LAYER_FRAMEBUFFER_NAME;
    default:
        return UT_LAYER_TABLE_COUNT;
    }
}

void ut_layer_name_set(struct ut_layer_device *device, VkObjectType type, uint64_t handle,
                       const char *name)
{
    name = name ? name : "";
    if (!handle || !device->backend)
        return;
    ut_layer_memory_name(device, type, handle, name);
    if (type == VK_OBJECT_TYPE_COMMAND_BUFFER)
        name_commands(ut_layer_commands_find(dispatchable(handle)), name);
    else if (type == VK_OBJECT_TYPE_QUEUE)
        name_queue(ut_layer_queue_find(dispatchable(handle)), name);
    else if (table_of_names(type) != UT_LAYER_TABLE_COUNT)
        ut_names_set(&device->tables[table_of_names(type)], handle, name);
}
