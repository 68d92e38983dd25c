/* Recording: puts timestamps and copies where Vulkan allows them. */
#include "vulkan/commands.h"

#include "base/keep_errno.h"
#include "base/log.h"
#include "vulkan/slots.h"

static bool hears_of_actions(const struct ut_vk_commands *commands)
{
    return commands->device->interposer.get_device_proc_addr != NULL;
}

static bool is_held(const struct ut_vk_commands *commands)
{
    return commands->state.opening == UT_VK_OPENS_UNDECIDED && commands->device->holds_timestamps;
}

static bool may_stamp(const struct ut_vk_commands *commands)
{
    const struct ut_vk_state *state = &commands->state;
    return !state->suspended && !state->paused && !is_held(commands) &&
           !(state->pass.flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
}

static void decide_opening(struct ut_vk_commands *commands, enum ut_vk_opening opening)
{
    if (commands->state.opening != UT_VK_OPENS_UNDECIDED)
        return;
    commands->state.opening = opening;

    /* It could run twice in one suspended pass, with no place between to reset its queries. */
    if (opening == UT_VK_OPENS_RESUMING && commands->state.simultaneous &&
        !ut_vk_is_mute(commands)) {
        UT_LOG_ONCE("ranges inside a command buffer with SIMULTANEOUS_USE are not timed where it "
                    "resumes a render pass");
        ut_vk_mute(commands);
        commands->state.owes_timestamp = false;
    }
}

static struct ut_vk_recording *need_recording(struct ut_vk_commands *commands)
{
    struct ut_vk_state *state = &commands->state;
    if (UT_UNLIKELY(!state->recording && !state->out_of_memory)) {
        state->recording = ut_vk_recording_create(commands->device,
                                                  commands->family->timing == UT_VK_TIMED_BY_HOST);
        state->out_of_memory = !state->recording;
    }
    return state->recording;
}

static uint32_t result_count(const struct ut_vk_commands *commands)
{
    return commands->state.recording ? commands->state.recording->result_count : 0;
}

void ut_vk_work_follows(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    struct ut_vk_state *state = &commands->state;
    if (!state->unhurried)
        return;
    if (!state->in_pass && may_stamp(commands))
        ut_vk_hurry_timestamp(commands->device, commands->handle);
    state->unhurried = false;
}

static void stamp(struct ut_vk_commands *commands, VkPipelineStageFlagBits stage)
{
    struct ut_vk_state *state = &commands->state;
    const uint32_t views = state->pass.view_mask;
    const uint32_t width = views ? (uint32_t)__builtin_popcount(views) : 1;
    decide_opening(commands, UT_VK_OPENS_CLEAN);
    state->owes_timestamp = false;
    if (!need_recording(commands))
        return;
    ut_vk_recording_stamp(state->recording, commands->handle, stage, width);
    if (!commands->device->is_lavapipe)
        return;

    /* A pass allows no barrier, but there a second timestamp does the same. Outside, all that
     * come in a row can share one, where the work behind them will be reported. */
    state->unhurried = !state->in_pass;
    if (state->in_pass)
        ut_vk_recording_stamp(state->recording, commands->handle,
                              VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, width);
    else if (!hears_of_actions(commands))
        ut_vk_work_follows(&commands->trace);
}

static void settle_timestamp(struct ut_vk_commands *commands)
{
    if (commands->state.owes_timestamp && may_stamp(commands))
        stamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
}

static void settle_copies(struct ut_vk_commands *commands)
{
    struct ut_vk_recording *recording = commands->state.recording;
    if (recording && recording->waiting_count && !commands->state.in_pass && may_stamp(commands)) {
        ut_vk_recording_copy_waiting(recording, commands->handle);
        recording->waiting_count = 0;
    }
}

/* Gives the ends that will follow, where no timestamp is allowed, a time to share. */
static void stamp_while_allowed(struct ut_vk_commands *commands)
{
    if (u_trace_has_points(&commands->trace) && may_stamp(commands))
        stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

static bool record_timestamp(struct u_trace *ut, void *cs, void *slots, uint64_t offset,
                             uint32_t flags)
{
    (void)cs;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    const bool is_end = flags & U_TRACE_END_OF_PIPE;
    /* All its arguments share one pair of barriers, which stays out of a range that it starts. */
    if (UT_UNLIKELY(commands->state.has_captured))
        settle_copies(commands);
    commands->state.has_captured = false;

    uint32_t number = result_count(commands);
    if (UT_LIKELY(may_stamp(commands)))
        stamp(commands,
              is_end ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT : VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
    else if (is_end && number > 0 && !commands->state.owes_timestamp)
        number--;
    else
        commands->state.owes_timestamp = true;
    ut_vk_slot_store(slots, offset, is_end ? UT_VK_SLOT_END : UT_VK_SLOT_START, number);
    return true;
}

static void capture_argument(struct u_trace *ut, void *cs, void *slots, uint64_t offset,
                             void *source, uint64_t source_offset, uint32_t size)
{
    (void)cs;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    const VkBuffer *buffer = source;
    memset((char *)slots + offset, 0, size);
    if (size % UT_VK_SLOT_SIZE || offset % UT_VK_SLOT_SIZE) {
        UT_LOG_ONCE("an indirect argument is not captured: its size is not a multiple of 4");
        return;
    }
    if (!buffer || !*buffer || !size || commands->family->timing != UT_VK_TIMED ||
        !need_recording(commands))
        return;

    struct ut_vk_recording *recording = commands->state.recording;
    const uint32_t first_word = recording->argument_size / UT_VK_SLOT_SIZE;
    if (!ut_vk_recording_capture(recording, *buffer, source_offset, size)) {
        recording->incomplete = true;
        return;
    }
    for (uint32_t at = 0; at < size; at += UT_VK_SLOT_SIZE)
        ut_vk_slot_store(slots, offset + at, UT_VK_SLOT_ARGUMENT,
                         first_word + at / UT_VK_SLOT_SIZE);
    commands->state.has_captured = true;
}

/* The runtime captures only for a context that can map, though only the queues' ever do. */
static const void *map_nothing(struct u_trace_context *context, void *slots, uint64_t offset,
                               uint32_t size)
{
    (void)context, (void)slots, (void)offset, (void)size;
    return NULL;
}

bool ut_vk_recorder_init(struct u_trace_context *recorder)
{
    struct u_trace_context_params params = ut_vk_slots_params();
    params.record_ts = record_timestamp;
    params.capture_data = capture_argument;
    params.get_data = map_nothing;
    params.record_only = true;
    return u_trace_context_init_with(recorder, &params) == 0;
}

void ut_vk_before_action(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    decide_opening(commands, UT_VK_OPENS_CLEAN);
    settle_copies(commands);
    settle_timestamp(commands);
}

void u_trace_vk_enter_pass(struct u_trace *ut, const struct u_trace_vk_pass *pass)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    decide_opening(commands, pass->flags & VK_RENDERING_RESUMING_BIT ? UT_VK_OPENS_RESUMING
                                                                     : UT_VK_OPENS_CLEAN);
    commands->state.pass = *pass;
    commands->state.in_pass = true;
    commands->state.suspended = false;
    settle_timestamp(commands);
}

void ut_vk_before_leaving_pass(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (commands->state.pass.flags & VK_RENDERING_SUSPENDING_BIT)
        stamp_while_allowed(commands);
}

void u_trace_vk_leave_pass(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    struct ut_vk_state *state = &commands->state;
    state->suspended = state->pass.flags & VK_RENDERING_SUSPENDING_BIT;
    state->pass = (struct u_trace_vk_pass){0};
    state->in_pass = false;
    settle_timestamp(commands);

    /* The layer reports the next action, so its copies can stay out of the pass's range. */
    if (!hears_of_actions(commands))
        settle_copies(commands);
}

void ut_vk_pause(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    settle_copies(commands);
    stamp_while_allowed(commands);
    commands->state.paused = true;
}

void ut_vk_unpause(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    commands->state.paused = false;
    settle_timestamp(commands);
}

void u_trace_vk_end(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (commands->device)
        settle_copies(commands);
}

/* Even a mute primary adopts the queries, which a submit must reset. */
static void adopt_secondary(struct ut_vk_commands *commands, struct ut_vk_commands *secondary)
{
    struct ut_vk_state *state = &commands->state;
    struct ut_vk_recording *theirs = secondary->state.recording;
    struct ut_vk_rebase rebase = {
        .first_result = result_count(commands),
        .first_word = state->recording ? state->recording->argument_size / UT_VK_SLOT_SIZE : 0,
        .result_count = UINT32_MAX,
    };
    if (theirs && need_recording(commands))
        ut_vk_recording_adopt(state->recording, theirs);
    if (result_count(commands) > rebase.first_result)
        state->owes_timestamp = false;
    state->unhurried |= secondary->state.unhurried;

    if (ut_vk_is_mute(commands))
        return;
    ut_vk_slots_clone(&secondary->trace, &commands->trace, rebase);
    state->owes_timestamp |= secondary->state.owes_timestamp;
    state->out_of_memory |= secondary->state.out_of_memory;
}

void u_trace_vk_execute(struct u_trace_vk_device *device, VkCommandBuffer handle, uint32_t count,
                        const VkCommandBuffer *secondaries)
{
    UT_KEEP_ERRNO;
    struct ut_vk_commands *commands = ut_vk_commands_lookup(device, handle);
    for (uint32_t i = 0; commands && i < count; i++) {
        struct ut_vk_commands *secondary = ut_vk_commands_lookup(device, secondaries[i]);
        if (!secondary)
            continue;
        const enum ut_vk_opening opening = secondary->state.opening;
        if (i == 0 && opening == UT_VK_OPENS_CLEAN) {
            ut_vk_before_action(&commands->trace);
            ut_vk_work_follows(&commands->trace);
        }
        if (opening != UT_VK_OPENS_UNDECIDED) {
            decide_opening(commands, opening);
            commands->state.suspended = secondary->state.suspended;
        }
        adopt_secondary(commands, secondary);
    }
    device->vk.CmdExecuteCommands(handle, count, secondaries);
    if (commands)
        settle_timestamp(commands);
}
