/* The layer's record of a command buffer. The program's synchronisation of its pool guards it. */
#pragma once

#include "bindings.h"
#include "device.h"

#define UT_LAYER_MAX_SCOPES 32

/* An open U_TRACE_VK_SCOPE or U_TRACE_VK_BEGIN. */
struct ut_layer_scope {
    uint64_t id;
    bool is_block, is_timed;
};

struct ut_layer_commands {
    VkCommandBuffer handle;
    struct ut_layer_device *device;
    struct u_trace *trace;
    struct ut_layer_commands *next_in_pool, **link_in_pool;
    bool is_secondary;
    char name[128];

    /* The members below describe the current recording. */
    bool is_recording;
    VkCommandBufferUsageFlags usage;
    bool ended_performance_query;                   /* and no action has followed it */
    const struct ut_layer_render_pass *render_pass; /* or NULL */
    uint32_t subpass;
    bool is_in_pass;
    bool program_counts; /* a statistics query of the program's is active, or may be inherited */
    struct ut_layer_bindings bindings;
    struct ut_bytes attachment_names; /* scratch space */

    /* These count from the start of the pass, or in a secondary from that of the recording. */
    uint32_t draws;
    bool misses_work; /* our statistics queries have left some out */
    struct ut_program_set programs;

    uint32_t scope_count;
    struct ut_layer_scope scopes[UT_LAYER_MAX_SCOPES];
    /* By the number of scopes around them: the U_TRACE_VK_BEGINs that were abandoned or did not
     * fit. Their ENDs may still come, and must not end another scope. */
    uint32_t ends_to_ignore[UT_LAYER_MAX_SCOPES + 1];
};

/* Returns NULL for a command buffer that is not traced. */
static inline struct ut_layer_commands *ut_layer_commands_find(VkCommandBuffer handle)
{
    return ut_handle_find(handle);
}

/* Call when the command buffer or its pool has been reset. */
static inline void ut_layer_commands_reset(struct ut_layer_commands *commands)
{
    commands->is_recording = false;
    ut_vk_reset(commands->trace);
}

/* Call before every action command: see ut_vk_before_action() and ut_layer_query_ends(). */
static inline void ut_layer_before_action(struct ut_layer_commands *commands)
{
    if (UT_UNLIKELY(commands->ended_performance_query)) {
        commands->ended_performance_query = false;
        ut_vk_unpause(commands->trace);
    }
    ut_vk_before_action(commands->trace);
}

/* Counts a draw command for the pass that it is in. */
static inline void ut_layer_count_draws(struct ut_layer_commands *commands, uint32_t draws)
{
    commands->draws += draws;
    if (UT_UNLIKELY(!commands->bindings.is_in_pass_set))
        ut_layer_bindings_add_to_set(&commands->bindings, commands->device, &commands->programs);
}

static inline void ut_layer_restart_draw_count(struct ut_layer_commands *commands)
{
    commands->draws = 0;
    commands->bindings.is_in_pass_set = false;
    commands->bindings.pass_pipeline_count = 0;
    ut_program_set_clear(&commands->programs);
}
