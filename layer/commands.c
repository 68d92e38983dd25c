#include "commands.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "layer_tracepoints.h"
#include "passes.h"

struct pool {
    uint32_t family;
    struct ut_layer_commands *first;
};

static struct pool *find_pool(struct ut_layer_device *device, VkCommandPool handle)
{
    return ut_layer_object_find(&device->objects, UT_LAYER_POOL, (uint64_t)handle);
}

void ut_layer_pool_add(struct ut_layer_device *device, VkCommandPool handle,
                       const VkCommandPoolCreateInfo *info)
{
    if (info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT) {
        UT_LOG_ONCE("protected command buffers are not timed: they may hold no queries");
        return;
    }
    const struct pool pool = {.family = info->queueFamilyIndex};
    ut_layer_object_add(&device->objects, UT_LAYER_POOL, (uint64_t)handle, &pool, sizeof(pool));
}

void ut_layer_pool_reset(struct ut_layer_device *device, VkCommandPool handle)
{
    const struct pool *pool = find_pool(device, handle);
    for (struct ut_layer_commands *each = pool ? pool->first : NULL; each;
         each = each->next_in_pool)
        ut_vk_reset(each->trace);
}

static void free_commands(struct ut_layer_commands *commands)
{
    ut_layer_handle_remove(commands->handle);
    u_trace_vk_detach(commands->trace);
    ut_layer_bindings_fini(&commands->bindings);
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
    ut_layer_object_remove(&device->objects, UT_LAYER_POOL, (uint64_t)handle);
}

void ut_layer_pools_remove(struct ut_layer_device *device)
{
    const struct ut_map *pools = &device->objects.by_handle[UT_LAYER_POOL];
    for (size_t i = 0; i < pools->capacity; i++)
        empty_pool(pools->slots[i].value);
}

static void add_to_pool(struct ut_layer_device *device, struct pool *pool, VkCommandBuffer handle,
                        VkCommandBufferLevel level)
{
    struct ut_layer_commands *commands = calloc(1, sizeof(*commands));
    if (!commands || !ut_layer_handle_add(handle, commands)) {
        free(commands);
        ut_layer_out_of_memory();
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

void ut_layer_commands_begin(struct ut_layer_commands *commands,
                             const VkCommandBufferBeginInfo *info)
{
    commands->usage = info->flags;
    commands->ended_performance_query = false;
    commands->render_pass = NULL;
    commands->draws = 0;
    ut_layer_bindings_reset(&commands->bindings);
    u_trace_vk_begin(commands->trace, info);

    if (!commands->is_secondary) {
        trace_start_cmd_buffer(commands->trace, commands->handle, commands->usage, commands->name);
        return;
    }
    if (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT)
        ut_layer_render_pass_continue(commands, info->pInheritanceInfo);
    trace_start_secondary_cmd_buffer(commands->trace, commands->handle, commands->usage,
                                     commands->name);
}

void ut_layer_commands_end(struct ut_layer_commands *commands)
{
    if (commands->is_secondary)
        trace_end_secondary_cmd_buffer(commands->trace, commands->handle);
    else
        trace_end_cmd_buffer(commands->trace, commands->handle);
    u_trace_vk_end(commands->trace);
}

void ut_layer_commands_enclose(struct u_trace *ut, void *owner)
{
    const struct ut_layer_commands *commands = owner;
    trace_start_cmd_buffer(ut, NULL, commands->usage, commands->name);
    trace_end_cmd_buffer(ut, NULL);
}

void ut_layer_commands_execute(struct ut_layer_commands *commands, uint32_t count,
                               const VkCommandBuffer *secondaries)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_layer_commands *secondary = ut_layer_commands_find(secondaries[i]);
        commands->draws += secondary ? secondary->draws : 0;
    }
    u_trace_vk_execute(commands->device->backend, commands->handle, count, secondaries);
}

void ut_layer_query_pool_add(struct ut_layer_device *device, VkQueryPool handle,
                             const VkQueryPoolCreateInfo *info)
{
    if (info->queryType == VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR)
        ut_layer_object_add(&device->objects, UT_LAYER_PERFORMANCE_POOL, (uint64_t)handle,
                            &info->queryType, sizeof(info->queryType));
}

void ut_layer_query_ends(struct ut_layer_commands *commands, VkQueryPool pool)
{
    ut_layer_before_action(commands);
    if (ut_layer_object_find(&commands->device->objects, UT_LAYER_PERFORMANCE_POOL,
                             (uint64_t)pool)) {
        commands->ended_performance_query = true;
        ut_vk_pause(commands->trace);
    }
}
