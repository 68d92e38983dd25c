#include "statistics.h"

#include "base/log.h"
#include "layer_tracepoints.h"

void ut_layer_statistics_begin(struct ut_layer_commands *commands,
                               const VkCommandBufferBeginInfo *info)
{
    commands->misses_work = false;
    commands->program_counts = commands->is_secondary && commands->device->inherits_queries &&
                               info->pInheritanceInfo->pipelineStatistics;
}

void ut_layer_statistics_count(struct ut_layer_commands *commands, enum ut_vk_work work)
{
    if (work != UT_VK_DISPATCHES && !trace_start_render_pass_is_on(commands->trace)) {
        if (commands->is_secondary &&
            commands->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)
            UT_LOG_ONCE("a pass has no statistics where a secondary command buffer with "
                        "SIMULTANEOUS_USE draws in it");
        commands->misses_work = true;
    } else if (commands->program_counts) {
        UT_LOG_ONCE("the program takes pipeline statistics itself, so the passes and dispatches "
                    "that its queries cover have none in the trace");
        commands->misses_work = true;
    } else if (!ut_vk_count_work(commands->trace, work)) {
        commands->misses_work = true;
    }
}

void ut_layer_statistics_attach(struct ut_layer_commands *commands, uint32_t set)
{
    ut_vk_attach_statistics(commands->trace, commands->misses_work ? 0 : set);
    commands->misses_work = false;
}

void ut_layer_skip_unknown_work(struct ut_layer_commands *commands)
{
    if (!commands->device->takes_statistics || !commands->is_in_pass)
        return;
    UT_LOG_ONCE("passes with device-generated commands or cluster draws have no statistics");
    ut_vk_stop_counting(commands->trace);
    commands->misses_work = true;
}

void ut_layer_programs_query(struct ut_layer_commands *commands, VkQueryPool pool, bool begins)
{
    if (!commands->device->takes_statistics)
        return;
    const VkQueryType *type =
        ut_objects_find(&commands->device->tables[UT_LAYER_QUERY_POOL], (uint64_t)pool);
    /* A pool that could not be remembered may be of any type. */
    if (type && *type != VK_QUERY_TYPE_PIPELINE_STATISTICS)
        return;
    ut_vk_stop_counting(commands->trace);
    commands->program_counts = begins;
}
