#include "recording.h"

#include "layer_tracepoints.h"
#include "passes.h"
#include "scopes.h"
#include "statistics.h"

void ut_layer_commands_begin(struct ut_layer_commands *commands,
                             const VkCommandBufferBeginInfo *info)
{
    commands->is_recording = true;
    commands->scope_count = commands->ends_to_ignore[0] = 0;
    commands->usage = info->flags;
    commands->ended_performance_query = false;
    commands->render_pass = NULL;
    commands->is_in_pass =
        commands->is_secondary && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    ut_layer_restart_draw_count(commands);
    ut_layer_statistics_begin(commands, info);
    ut_layer_bindings_reset(&commands->bindings);
    u_trace_vk_begin(commands->trace, info);

    if (!commands->is_secondary) {
        trace_start_cmd_buffer(commands->trace, commands->handle, commands->usage, commands->name);
        return;
    }
    if (commands->is_in_pass)
        ut_layer_render_pass_continue(commands, info->pInheritanceInfo);
    trace_start_secondary_cmd_buffer(commands->trace, commands->handle, commands->usage,
                                     commands->name);
}

void ut_layer_commands_end(struct ut_layer_commands *commands)
{
    ut_layer_stop_counting(commands);
    ut_layer_scopes_end_all(commands);
    commands->is_recording = false;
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
    ut_layer_stop_counting(commands);
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_layer_commands *secondary = ut_layer_commands_find(secondaries[i]);
        if (!secondary)
            continue;
        commands->draws += secondary->draws;
        commands->misses_work |= secondary->misses_work;
        ut_program_set_merge(&commands->programs, &secondary->programs);
    }
    u_trace_vk_execute(commands->device->backend, commands->handle, count, secondaries);
}

void ut_layer_query_pool_add(struct ut_layer_device *device, VkQueryPool handle,
                             const VkQueryPoolCreateInfo *info)
{
    ut_objects_add(&device->tables[UT_LAYER_QUERY_POOL], (uint64_t)handle, &info->queryType,
                   sizeof(info->queryType));
}

void ut_layer_query_ends(struct ut_layer_commands *commands, VkQueryPool pool)
{
    ut_layer_before_action(commands);
    ut_layer_programs_query(commands, pool, false);
    const VkQueryType *type =
        ut_objects_find(&commands->device->tables[UT_LAYER_QUERY_POOL], (uint64_t)pool);
    if (type && *type == VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR) {
        commands->ended_performance_query = true;
        ut_vk_pause(commands->trace);
    }
}
