/* Pipeline statistics queries. Vulkan lets only one be active in a command buffer, so ours is begun
 * as late as it can be, and ended before anything that it could disturb.
 *
 * In a pass, queries lie inside the subpass and in the command buffer that draws. That is the only
 * place that suits multiview, suspended passes, and secondaries on a device that can't inherit. */
#include "gpu/statistics.h"
#include "base/log.h"
#include "gpu/context.h"
#include "vulkan/commands.h"
#include "vulkan/slots.h"

_Static_assert(1u << UT_COMPUTE_INVOCATIONS ==
                   VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
               "a set of statistics is also Vulkan's flags");

static void end_query(struct ut_vk_commands *commands)
{
    struct ut_vk_query_run *active = &commands->state.statistics_query;
    if (active->count)
        commands->device->vk.CmdEndQuery(commands->handle, active->pool, active->first);
    active->count = 0;
}

static void add_event(struct ut_vk_commands *commands, uint32_t set, uint32_t first_word,
                      uint32_t words)
{
    const struct u_trace_address slots = ut_statistics_add_query(&commands->trace, set);
    for (uint32_t i = 0; slots.bo && i < words; i++)
        ut_vk_slot_store(slots.bo, slots.offset + (uint64_t)i * UT_VK_SLOT_SIZE,
                         UT_VK_SLOT_ARGUMENT, first_word + i);
    if (slots.bo && commands->device->is_tiler && commands->state.in_pass)
        ut_context_flag_tiled_event(&commands->trace);
}

/* Under multiview a query takes an index for each view, and its result is their sum. */
static bool begin_query(struct ut_vk_commands *commands, enum ut_vk_work work)
{
    struct ut_vk_state *state = &commands->state;
    struct ut_vk_recording *recording = ut_vk_ensure_recording(commands);
    if (!recording)
        return false;
    const uint32_t first_word = recording->argument_size / UT_VK_SLOT_SIZE;
    const struct ut_vk_query_run run =
        ut_vk_recording_claim_statistics(recording, work, ut_vk_view_count(state));
    if (!run.count) {
        UT_LOG_ONCE("no room for more queries: some passes and dispatches have no statistics");
        return false;
    }

    const struct ut_vk_queries *queries = &commands->device->statistics[work];
    const uint32_t words = ut_vk_result_size(queries) / UT_VK_SLOT_SIZE;
    for (uint32_t view = 0; view < run.count; view++)
        add_event(commands, queries->statistics, first_word + view * words, words);
    commands->device->vk.CmdBeginQuery(commands->handle, run.pool, run.first, 0);
    state->statistics_query = run;
    state->counted_work = work;
    return true;
}

static bool can_hold_queries(const struct ut_vk_commands *commands)
{
    return commands->device && !ut_vk_is_disabled(commands) &&
           commands->family->timing == UT_VK_TIMED;
}

bool ut_vk_count_work(struct u_trace *ut, enum ut_vk_work work)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    const struct ut_vk_state *state = &commands->state;
    if (state->statistics_query.count && state->counted_work == work)
        return true;
    if (!can_hold_queries(commands))
        return false;
    end_query(commands);
    return !state->paused && begin_query(commands, work);
}

void ut_vk_stop_counting(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (commands->device)
        end_query(commands);
}

void ut_vk_attach_statistics(struct u_trace *ut, uint32_t set)
{
    if (can_hold_queries(ut_vk_commands_of(ut)))
        ut_statistics_end_range(ut, set);
}
