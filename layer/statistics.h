/* Decides which work our pipeline statistics queries may count, and keeps them away from the
 * program's own. A range gets statistics only if all of its work was counted. */
#pragma once

#include "commands.h"
#include "model/statistics.h"

void ut_layer_statistics_begin(struct ut_layer_commands *commands,
                               const VkCommandBufferBeginInfo *info);

/* The slow halves of the two functions below. */
void ut_layer_statistics_count(struct ut_layer_commands *commands, enum ut_vk_work work);
void ut_layer_statistics_attach(struct ut_layer_commands *commands, uint32_t set);

/* Call before a draw, or before the range of a dispatch. */
static inline void ut_layer_count_work(struct ut_layer_commands *commands, enum ut_vk_work work)
{
    if (UT_UNLIKELY(commands->device->takes_statistics))
        ut_layer_statistics_count(commands, work);
}

/* Call just before the end of a pass's or a dispatch's range. `set` is what that always has. */
static inline void ut_layer_attach_statistics(struct ut_layer_commands *commands, uint32_t set)
{
    if (UT_UNLIKELY(commands->device->takes_statistics))
        ut_layer_statistics_attach(commands, set);
}

/* Call after the range of a dispatch, and before a subpass, a recording or per-tile execution ends,
 * or a secondary is executed. */
static inline void ut_layer_stop_counting(struct ut_layer_commands *commands)
{
    if (UT_UNLIKELY(commands->device->takes_statistics))
        ut_vk_stop_counting(commands->trace);
}

/* Call before a command that may or may not draw with mesh shaders, which no one query allows. */
void ut_layer_skip_unknown_work(struct ut_layer_commands *commands);

/* Call before the program begins or ends a query of any type. */
void ut_layer_programs_query(struct ut_layer_commands *commands, VkQueryPool pool, bool begins);
