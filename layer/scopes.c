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
        commands->scopes_too_deep += !is_block;
        return;
    }
    const bool is_timed_now = wants_scopes(commands);
    commands->scopes[commands->scope_count++] = (struct ut_layer_scope){id, is_block, is_timed_now};
    if (is_timed_now)
        ut_gpu_scope_begin(commands->trace, handle, call);
}

static void end_down_to(struct ut_layer_commands *commands, uint32_t count)
{
    commands->scopes_too_deep = 0;
    while (commands->scope_count > count) {
        if (commands->scopes[--commands->scope_count].is_timed)
            ut_gpu_scope_end(commands->trace, commands->handle);
    }
}

static void end(VkCommandBuffer handle, uint64_t id)
{
    struct ut_layer_commands *commands = ut_layer_commands_find(handle);
    if (!commands || !commands->is_recording)
        return;
    if (!id && commands->scopes_too_deep) {
        commands->scopes_too_deep--;
        return;
    }
    for (uint32_t level = commands->scope_count; level--;) {
        const struct ut_layer_scope *scope = &commands->scopes[level];
        if (id ? scope->id == id : !scope->is_block) {
            end_down_to(commands, level);
            return;
        }
    }
}

void ut_layer_scopes_end_all(struct ut_layer_commands *commands)
{
    for (uint32_t level = 0; level < commands->scope_count; level++) {
        if (!commands->scopes[level].is_block)
            UT_LOG_ONCE("a U_TRACE_VK_BEGIN has no U_TRACE_VK_END in its command buffer; the scope "
                        "ends at vkEndCommandBuffer");
    }
    end_down_to(commands, 0);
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
