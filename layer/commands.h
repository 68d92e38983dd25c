/* Command pools and command buffers. The program's synchronisation of a pool guards these too. */
#pragma once

#include "bindings.h"
#include "device.h"

struct ut_layer_commands {
    VkCommandBuffer handle;
    struct ut_layer_device *device;
    struct u_trace *trace;
    struct ut_layer_commands *next_in_pool, **link_in_pool;
    bool is_secondary;
    char name[128];

    /* The rest describes the present recording. */
    VkCommandBufferUsageFlags usage;
    bool ended_performance_query;                   /* and no action has followed */
    const struct ut_layer_render_pass *render_pass; /* or NULL */
    uint32_t subpass;
    uint32_t draws; /* since the pass, or else the recording, began */
    struct ut_layer_bindings bindings;
};

/* NULL for one that is not traced. */
static inline struct ut_layer_commands *ut_layer_commands_find(VkCommandBuffer handle)
{
    return ut_layer_handle_find(handle);
}

void ut_layer_pool_add(struct ut_layer_device *device, VkCommandPool handle,
                       const VkCommandPoolCreateInfo *info);
void ut_layer_pool_reset(struct ut_layer_device *device, VkCommandPool handle);
void ut_layer_pool_remove(struct ut_layer_device *device, VkCommandPool handle);

/* For pools that the program did not destroy before their device. */
void ut_layer_pools_remove(struct ut_layer_device *device);

void ut_layer_commands_add(struct ut_layer_device *device, const VkCommandBufferAllocateInfo *info,
                           const VkCommandBuffer *handles);
void ut_layer_commands_remove(uint32_t count, const VkCommandBuffer *handles);

void ut_layer_commands_begin(struct ut_layer_commands *commands,
                             const VkCommandBufferBeginInfo *info);
void ut_layer_commands_end(struct ut_layer_commands *commands);

/* Calls vkCmdExecuteCommands. */
void ut_layer_commands_execute(struct ut_layer_commands *commands, uint32_t count,
                               const VkCommandBuffer *secondaries);

/* The back end's `enclose`. */
void ut_layer_commands_enclose(struct u_trace *ut, void *owner);

void ut_layer_query_pool_add(struct ut_layer_device *device, VkQueryPool handle,
                             const VkQueryPoolCreateInfo *info);

/* The end of a performance query may have to be the last command, so no timestamp follows it
 * until another action shows that it was not. */
void ut_layer_query_ends(struct ut_layer_commands *commands, VkQueryPool pool);

static inline void ut_layer_before_action(struct ut_layer_commands *commands)
{
    if (UT_UNLIKELY(commands->ended_performance_query)) {
        commands->ended_performance_query = false;
        ut_vk_unpause(commands->trace);
    }
    ut_vk_before_action(commands->trace);
}
