#include "pools.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"

struct pool {
    uint32_t family;
    struct ut_layer_commands *first;
};

static struct pool *find_pool(struct ut_layer_device *device, VkCommandPool handle)
{
    return ut_objects_find(&device->tables[UT_LAYER_POOL], (uint64_t)handle);
}

void ut_layer_pool_add(struct ut_layer_device *device, VkCommandPool handle,
                       const VkCommandPoolCreateInfo *info)
{
    if (info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) {
        UT_LOG_ONCE("protected command buffers are not timed: they may hold no queries");
        return;
    }
    const struct pool pool = {.family = info->queueFamilyIndex};
    ut_objects_add(&device->tables[UT_LAYER_POOL], (uint64_t)handle, &pool, sizeof(pool));
}

void ut_layer_pool_reset(struct ut_layer_device *device, VkCommandPool handle)
{
    const struct pool *pool = find_pool(device, handle);
    for (struct ut_layer_commands *each = pool ? pool->first : NULL; each;
         each = each->next_in_pool)
        ut_layer_commands_reset(each);
}

static void free_commands(struct ut_layer_commands *commands)
{
    ut_handle_remove(commands->handle);
    u_trace_vk_detach(commands->trace);
    ut_layer_bindings_fini(&commands->bindings);
    ut_program_set_fini(&commands->programs);
    ut_bytes_fini(&commands->attachment_names);
    free(commands);
}

static void empty_pool(struct pool *pool)
{
    while (pool && pool->first) {
        struct ut_layer_commands *commands = pool->first;
        pool->first = commands->next_in_pool;
        free_commands(commands);
    }
}

void ut_layer_pool_remove(struct ut_layer_device *device, VkCommandPool handle)
{
    empty_pool(find_pool(device, handle));
    ut_objects_remove(&device->tables[UT_LAYER_POOL], (uint64_t)handle);
}

void ut_layer_pools_remove(struct ut_layer_device *device)
{
    const struct ut_map *pools = &device->tables[UT_LAYER_POOL].by_handle;
    for (size_t i = 0; i < pools->capacity; i++)
        empty_pool(pools->slots[i].value);
}

static void add_to_pool(struct ut_layer_device *device, struct pool *pool, VkCommandBuffer handle,
                        VkCommandBufferLevel level)
{
    struct ut_layer_commands *commands = calloc(1, sizeof(*commands));
    if (!commands || !ut_handle_add(handle, commands)) {
        free(commands);
        ut_interpose_out_of_memory();
        return;
    }
    commands->handle = handle;
    commands->device = device;
    commands->is_secondary = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
    commands->trace = u_trace_vk_attach(device->backend, handle, pool->family, level);
    ut_vk_set_owner(commands->trace, commands);

    commands->link_in_pool = &pool->first;
    commands->next_in_pool = pool->first;
    if (pool->first)
        pool->first->link_in_pool = &commands->next_in_pool;
    pool->first = commands;
}

void ut_layer_commands_add(struct ut_layer_device *device, const VkCommandBufferAllocateInfo *info,
                           const VkCommandBuffer *handles)
{
    UT_KEEP_ERRNO;
    struct pool *pool = find_pool(device, info->commandPool);
    for (uint32_t i = 0; pool && i < info->commandBufferCount; i++)
        add_to_pool(device, pool, handles[i], info->level);
}

void ut_layer_commands_remove(uint32_t count, const VkCommandBuffer *handles)
{
    for (uint32_t i = 0; i < count; i++) {
        struct ut_layer_commands *commands = handles[i] ? ut_layer_commands_find(handles[i]) : NULL;
        if (!commands)
            continue;
        *commands->link_in_pool = commands->next_in_pool;
        if (commands->next_in_pool)
            commands->next_in_pool->link_in_pool = commands->link_in_pool;
        free_commands(commands);
    }
}
