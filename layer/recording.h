/* The commands that begin, end and join recordings. */
#pragma once

#include "commands.h"

void ut_layer_commands_begin(struct ut_layer_commands *commands,
                             const VkCommandBufferBeginInfo *info);
void ut_layer_commands_end(struct ut_layer_commands *commands);

/* Calls vkCmdExecuteCommands. */
void ut_layer_commands_execute(struct ut_layer_commands *commands, uint32_t count,
                               const VkCommandBuffer *secondaries);

/* The `enclose` callback of struct ut_vk_interposer. */
void ut_layer_commands_enclose(struct u_trace *ut, void *owner);

void ut_layer_query_pool_add(struct ut_layer_device *device, VkQueryPool handle,
                             const VkQueryPoolCreateInfo *info);

/* The end of a performance query may have to be the last command, so no timestamp follows it
 * until another action shows that it was not. */
void ut_layer_query_ends(struct ut_layer_commands *commands, VkQueryPool pool);
