#include "vulkan/mistakes.h"

#include "base/lifecycle.h"
#include "base/log.h"

/* A program may well throw a recording away, as when its window is resized. A plain call is blamed
 * only if no recording at all was used, or this many were not, and at least one in four. */
#define SUSPICIOUS_DISCARDS 8

/* These count recordings that hold events, for secondaries [0] and primaries [1]. */
static struct recording_counts {
    atomic_uint recorded, used, discarded_unused;
} counts[2];

static atomic_bool has_untraced_queue;

void ut_vk_note_untraced_queue(void)
{
    has_untraced_queue = true;
}

static void report_plain_call(bool primary)
{
    if (primary && has_untraced_queue)
        return;
    if (primary)
        UT_LOG_ONCE("command buffers with tracepoints never reach u_trace_vk_submit(), so they are "
                    "not timed; call it, or u_trace_vk_submit2(), in place of vkQueueSubmit()");
    else
        UT_LOG_ONCE("secondary command buffers with tracepoints never reach u_trace_vk_execute(), "
                    "so they are not timed; call it in place of vkCmdExecuteCommands()");
}

void ut_vk_check_for_plain_calls(void)
{
    for (int primary = 0; primary < 2; primary++) {
        if (counts[primary].recorded && !counts[primary].used)
            report_plain_call(primary);
    }
}

static void forget_parents_recordings(void)
{
    counts[0].recorded = counts[1].recorded = 0;
}

static bool is_checked(const struct ut_vk_commands *commands)
{
    return !commands->device->interposer.get_device_proc_addr &&
           u_trace_enabled(&commands->device->recording_context);
}

void ut_vk_note_first_event(const struct ut_vk_commands *commands)
{
    static struct ut_lifecycle_hooks hooks = {
        .component = UT_COMPONENT_GPU,
        .after_fork_in_child = forget_parents_recordings,
        .finish_exit = ut_vk_check_for_plain_calls,
    };
    if (is_checked(commands) && counts[commands->primary].recorded++ == 0)
        ut_lifecycle_register(&hooks);
}

void ut_vk_note_discarded(const struct ut_vk_state *state, bool primary)
{
    struct recording_counts *level = &counts[primary];
    if (!state->has_events || state->used)
        return;
    const unsigned discarded = ++level->discarded_unused;
    if (discarded >= SUSPICIOUS_DISCARDS && discarded >= level->recorded / 4)
        report_plain_call(primary);
}

void ut_vk_note_missing_begin(struct ut_vk_commands *commands)
{
    commands->state.stale = true;
    UT_LOG_ONCE(
        "a command buffer was recorded without u_trace_vk_begin(), so it is not timed; call "
        "that after every vkBeginCommandBuffer()");
}

void ut_vk_note_use(struct ut_vk_commands *commands)
{
    struct ut_vk_state *state = &commands->state;
    /* Tracing may have stopped since it was recorded. */
    if (!(state->has_events || is_checked(commands)) || atomic_exchange(&state->used, true))
        return;
    counts[commands->primary].used += state->has_events;
    if (!state->begun)
        ut_vk_note_missing_begin(commands);
    else if (state->has_events && !state->ended && !state->stale)
        UT_LOG_ONCE("a command buffer was recorded without u_trace_vk_end(), so indirect arguments "
                    "may be wrong; call that before every vkEndCommandBuffer()");
}
