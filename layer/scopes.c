#include "scopes.h"

#include "base/log.h"
#include "gpu/scope.h"
#include "layer_tracepoints.h"

/* The toggle of the labels' tracepoint also switches scopes on and off. */
static bool wants_scopes(const struct ut_layer_commands *commands)
{
    return trace_start_cmd_buffer_annotation_is_on(commands->trace);
}

static bool is_timed(VkCommandBuffer handle)
{
    const struct ut_layer_commands *commands = ut_layer_commands_find(handle);
    return commands && wants_scopes(commands);
}

static void begin(VkCommandBuffer handle, uint64_t id, bool is_block,
                  const struct ut_scope_call *call)
{
    struct ut_layer_commands *commands = ut_layer_commands_find(handle);
    if (!commands)
        return;
    if (!commands->is_recording) {
        UT_LOG_ONCE("the GPU scope \"%s\" is not timed, since its command buffer is not recording: "
                    "put it after vkBeginCommandBuffer",
                    call->name ? call->name : "");
        return;
    }
    if (commands->scope_count >= UT_LAYER_MAX_SCOPES) {
        UT_LOG_ONCE("GPU scopes that are nested more than %d deep are not timed",
                    UT_LAYER_MAX_SCOPES);
        commands->ends_to_ignore[commands->scope_count] += !is_block;
        /* It is abandoned at once, so that the report counts it by its name. */
        if (wants_scopes(commands)) {
            ut_gpu_scope_begin(commands->trace, handle, call);
            ut_gpu_scope_abandon(commands->trace, handle);
        }
        return;
    }
    const bool is_timed_now = wants_scopes(commands);
    commands->scopes[commands->scope_count++] = (struct ut_layer_scope){id, is_block, is_timed_now};
    commands->ends_to_ignore[commands->scope_count] = 0;
    if (is_timed_now)
        ut_gpu_scope_begin(commands->trace, handle, call);
}

static void close_innermost(struct ut_layer_commands *commands, bool is_abandoned)
{
    const uint32_t level = --commands->scope_count;
    const struct ut_layer_scope *scope = &commands->scopes[level];
    commands->ends_to_ignore[level] +=
        commands->ends_to_ignore[level + 1] + (is_abandoned && !scope->is_block);
    if (scope->is_timed && is_abandoned)
        ut_gpu_scope_abandon(commands->trace, commands->handle);
    else if (scope->is_timed)
        ut_gpu_scope_end(commands->trace, commands->handle);
}

static void end(VkCommandBuffer handle, uint64_t id)
{
    struct ut_layer_commands *commands = ut_layer_commands_find(handle);
    if (!commands || !commands->is_recording)
        return;
    for (uint32_t count = commands->scope_count;; count--) {
        if (!id && commands->ends_to_ignore[count]) {
            commands->ends_to_ignore[count]--;
            return;
        }
        if (!count)
            return;
        const struct ut_layer_scope *scope = &commands->scopes[count - 1];
        if (id ? scope->id == id : !scope->is_block) {
            while (commands->scope_count > count)
                close_innermost(commands, true);
            close_innermost(commands, false);
            return;
        }
    }
}

void ut_layer_scopes_end_all(struct ut_layer_commands *commands)
{
    while (commands->scope_count) {
        const bool lacks_end = !commands->scopes[commands->scope_count - 1].is_block;
        if (lacks_end)
            UT_LOG_ONCE("a U_TRACE_VK_BEGIN has no U_TRACE_VK_END in its command buffer, so it is "
                        "not timed; end it before vkEndCommandBuffer");
        close_innermost(commands, lacks_end);
    }
}

__attribute__((constructor)) static void announce_layer(void)
{
    ut_vk_scope_note_layer();
}

VKAPI_ATTR const struct ut_vk_scope_interface *VKAPI_CALL ut_layer_GetScopeInterfaceUTRACE(void)
{
    static const struct ut_vk_scope_interface interface = {sizeof(interface), is_timed, begin, end};
    return &interface;
}
