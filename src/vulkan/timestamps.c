#include "vulkan/timestamps.h"

#include "base/keep_errno.h"
#include "base/log.h"
#include "gpu/consumers.h"
#include "gpu/context.h"
#include "vulkan/commands.h"
#include "vulkan/mistakes.h"
#include "vulkan/slots.h"

/* The layer reports every action command; an engine reports only passes. */
static bool is_interposed(const struct ut_vk_commands *commands)
{
    return commands->device->interposer.get_device_proc_addr != NULL;
}

static bool awaits_first_action(const struct ut_vk_commands *commands)
{
    return commands->state.opening == UT_VK_OPENS_UNDECIDED &&
           commands->device->defers_until_first_action;
}

static bool may_stamp(const struct ut_vk_commands *commands)
{
    const struct ut_vk_state *state = &commands->state;
    return !(state->in_pass && commands->device->is_tiler) && !state->stale && !state->suspended &&
           !state->paused && !awaits_first_action(commands) &&
           !(state->pass.flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
}

static void decide_opening(struct ut_vk_commands *commands, enum ut_vk_opening opening)
{
    if (commands->state.opening != UT_VK_OPENS_UNDECIDED)
        return;
    commands->state.opening = opening;

    /* It could run twice in one suspended pass, with no place between to reset its queries. */
    if (opening == UT_VK_OPENS_RESUMING && commands->state.simultaneous &&
        !ut_vk_is_disabled(commands)) {
        UT_LOG_ONCE("ranges inside a command buffer with SIMULTANEOUS_USE are not timed where it "
                    "resumes a render pass");
        ut_vk_disable(commands);
        commands->state.timestamp_deferred = false;
    }
}

static uint32_t result_count(const struct ut_vk_commands *commands)
{
    return commands->state.recording ? commands->state.recording->result_count : 0;
}

void ut_vk_work_follows(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    struct ut_vk_state *state = &commands->state;
    if (!state->needs_flush)
        return;
    if (!state->in_pass && may_stamp(commands)) {
        ut_vk_set_internal(commands->device, true);
        ut_vk_flush_timestamps(commands->device, commands->handle);
        ut_vk_set_internal(commands->device, false);
    }
    state->needs_flush = false;
}

/* Makes later work wait for all earlier work, and returns the stage at which to take a timestamp.
 * That is the bottom of the pipe even for a start: some drivers put off a barrier until the next
 * work, and a render pass allows no barrier at all. */
static VkPipelineStageFlagBits drain(struct ut_vk_commands *commands)
{
    if (!commands->state.in_pass) {
        ut_vk_set_internal(commands->device, true);
        ut_vk_drain(commands->device, commands->handle);
        ut_vk_set_internal(commands->device, false);
    }
    return VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
}

static void stamp(struct ut_vk_commands *commands, VkPipelineStageFlagBits stage)
{
    struct ut_vk_state *state = &commands->state;
    const uint32_t width = ut_vk_view_count(state);
    decide_opening(commands, UT_VK_OPENS_CLEAN);
    state->timestamp_deferred = false;
    if (!ut_vk_ensure_recording(commands))
        return;
    if (UT_UNLIKELY(commands->device->serializes))
        stage = drain(commands);
    ut_vk_recording_stamp(state->recording, commands->handle, stage, width);
    if (!commands->device->is_lavapipe)
        return;

    /* Lavapipe needs a flush after the timestamp; see ut_vk_flush_timestamps(). A pass allows no
     * barrier, but there a second timestamp has the same effect. Outside a pass the layer tells us
     * when work follows, so consecutive timestamps can share one flush. */
    state->needs_flush = !state->in_pass;
    if (state->in_pass)
        ut_vk_recording_stamp(state->recording, commands->handle,
                              VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, width);
    else if (!is_interposed(commands))
        ut_vk_work_follows(&commands->trace);
}

/* Only starts are deferred, except on a tiler. */
static void write_deferred_timestamp(struct ut_vk_commands *commands)
{
    if (commands->state.timestamp_deferred && may_stamp(commands))
        stamp(commands, commands->device->is_tiler ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
                                                   : VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
}

static void write_deferred_copies(struct ut_vk_commands *commands)
{
    struct ut_vk_recording *recording = commands->state.recording;
    if (recording && recording->waiting_count && !commands->state.in_pass && may_stamp(commands)) {
        ut_vk_set_internal(commands->device, true);
        ut_vk_recording_copy_waiting(recording, commands->handle);
        ut_vk_set_internal(commands->device, false);
        recording->waiting_count = 0;
    }
}

/* Call just before a stretch in which timestamps are forbidden. Ranges that end in that stretch use
 * this timestamp. */
static void stamp_while_allowed(struct ut_vk_commands *commands)
{
    if (u_trace_has_points(&commands->trace) && may_stamp(commands))
        stamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
}

/* For an event where no timestamp is allowed: whether it takes the time of the timestamp before it,
 * instead of the next one. As a rule that keeps a range from covering work outside it. But a tiler
 * runs a pass as a whole, so there a range that holds any part of one must cover all of it. */
static bool shares_earlier_timestamp(const struct ut_vk_commands *commands, bool is_end)
{
    const struct ut_vk_state *state = &commands->state;
    if (commands->device->is_tiler && (state->in_pass || state->suspended))
        return !is_end && state->in_pass;
    return is_end && !state->timestamp_deferred;
}

static void check_event(struct ut_vk_commands *commands)
{
    struct ut_vk_state *state = &commands->state;
    if (atomic_load_explicit(&state->used, memory_order_relaxed))
        ut_vk_note_missing_begin(commands);
    if (!state->has_events)
        ut_vk_note_first_event(commands);
    state->has_events = true;
}

static bool record_timestamp(struct u_trace *ut, void *cs, void *slots, uint64_t offset,
                             uint32_t flags)
{
    (void)cs;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    const bool is_end = flags & U_TRACE_END_OF_PIPE;
    if (!is_interposed(commands))
        check_event(commands);
    if (UT_UNLIKELY(commands->device->is_tiler) && commands->state.in_pass) {
        UT_LOG_ONCE("this GPU renders in tiles, so ranges inside a render pass are not timed; the "
                    "range around the pass lists their labels");
        ut_context_flag_tiled_event(ut);
    }
    /* The event's indirect arguments are copied together, behind one pair of barriers, and before
     * the timestamp so that the range does not include that cost. */
    if (UT_UNLIKELY(commands->state.has_captured))
        write_deferred_copies(commands);
    commands->state.has_captured = false;

    uint32_t number = result_count(commands);
    if (UT_LIKELY(may_stamp(commands)))
        stamp(commands,
              is_end ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT : VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
    else if (number > 0 && shares_earlier_timestamp(commands, is_end))
        number--;
    else
        commands->state.timestamp_deferred = true;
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
    const struct ut_vk_state *state = &commands->state;
    if (state->used || (state->in_pass && commands->device->is_tiler))
        return; /* the event will be left out */
    if (!buffer || !*buffer || !size || commands->family->timing != UT_VK_TIMED ||
        !ut_vk_ensure_recording(commands))
        return;

    struct ut_vk_recording *recording = commands->state.recording;
    const uint32_t first_word = recording->argument_size / UT_VK_SLOT_SIZE;
    ut_vk_set_internal(commands->device, true);
    const bool captured = ut_vk_recording_capture(recording, *buffer, source_offset, size);
    ut_vk_set_internal(commands->device, false);
    if (!captured) {
        recording->incomplete = true;
        return;
    }
    for (uint32_t at = 0; at < size; at += UT_VK_SLOT_SIZE)
        ut_vk_slot_store(slots, offset + at, UT_VK_SLOT_ARGUMENT,
                         first_word + at / UT_VK_SLOT_SIZE);
    commands->state.has_captured = true;
}

/* src/gpu captures indirect arguments only for a context that has get_data. It is never called
 * here, because events are read from a queue's context, into which they are cloned. */
static const void *map_nothing(struct u_trace_context *context, void *slots, uint64_t offset,
                               uint32_t size)
{
    (void)context, (void)slots, (void)offset, (void)size;
    return NULL;
}

bool ut_vk_recording_context_init(struct u_trace_context *recording_context)
{
    struct u_trace_context_params params = ut_vk_slots_params();
    params.record_ts = record_timestamp;
    params.capture_data = capture_argument;
    params.get_data = map_nothing;
    params.record_only = true;
    return u_trace_context_init_with(recording_context, &params) == 0;
}

/* A query must be reset between two writes, and only a submit can arrange that. */
static bool can_hold_timestamps(const struct ut_vk_commands *commands,
                                VkCommandBufferUsageFlags usage)
{
    const struct ut_vk_family *family = commands->family;
    if (family->timing == UT_VK_UNTIMED)
        return false;
    if (family->timing == UT_VK_TIMED_BY_HOST) {
        if (commands->primary && usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)
            return true;
        UT_LOG_ONCE("on transfer-only and video queues, ranges inside a command buffer are timed "
                    "only in a primary with ONE_TIME_SUBMIT");
        return false;
    }
    if (!(usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT))
        return true;
    if (!commands->primary)
        UT_LOG_ONCE("ranges inside a secondary command buffer with SIMULTANEOUS_USE are not timed, "
                    "only what encloses it");
    else if (family->queue_count > 1)
        UT_LOG_ONCE("ranges inside a command buffer with SIMULTANEOUS_USE are not timed where it "
                    "could run on several queues at once");
    return commands->primary && family->queue_count <= 1;
}

static uint32_t inherited_view_mask(const VkCommandBufferInheritanceInfo *inheritance)
{
    if (!inheritance || inheritance->renderPass)
        return 0;
    const VkCommandBufferInheritanceRenderingInfo *rendering = ut_vk_find_struct(
        inheritance->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering ? rendering->viewMask : 0;
}

/* Before a delayed capture, only a command buffer that may be used again needs timestamps. */
static bool needs_timestamps(const struct u_trace_context *context, VkCommandBufferUsageFlags usage)
{
    if (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT && ut_capture_begins_later())
        return u_trace_should_process(context);
    return u_trace_enabled(context);
}

void u_trace_vk_begin(struct u_trace *ut, const VkCommandBufferBeginInfo *info)
{
    if (ut == ut_vk_disabled_trace())
        return;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    ut_vk_note_discarded(&commands->state, commands->primary);
    ut_vk_reset(ut);
    commands->state.begun = true;
    commands->state.simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;

    /* Decided here for the whole recording, so that no range is left with only its end. */
    if (needs_timestamps(&commands->device->recording_context, info->flags) &&
        can_hold_timestamps(commands, info->flags))
        u_trace_init(ut, &commands->device->recording_context);

    if (!commands->primary && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) {
        const struct u_trace_vk_pass pass = {.view_mask =
                                                 inherited_view_mask(info->pInheritanceInfo)};
        u_trace_vk_enter_pass(ut, &pass);
    }
}

void u_trace_vk_detach(struct u_trace *ut)
{
    if (!ut || ut == ut_vk_disabled_trace())
        return;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    ut_vk_note_discarded(&commands->state, commands->primary);
    ut_vk_commands_remove(commands);
}

void ut_vk_before_action(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    decide_opening(commands, UT_VK_OPENS_CLEAN);
    write_deferred_copies(commands);
    write_deferred_timestamp(commands);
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
    write_deferred_timestamp(commands);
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
    write_deferred_timestamp(commands);

    /* Under the layer the copies wait for the next action, which keeps them out of the pass's
     * range. An engine does not report actions. */
    if (!is_interposed(commands))
        write_deferred_copies(commands);
}

void ut_vk_pause(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    write_deferred_copies(commands);
    stamp_while_allowed(commands);
    commands->state.paused = true;
}

void ut_vk_unpause(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    commands->state.paused = false;
    write_deferred_timestamp(commands);
}

void u_trace_vk_end(struct u_trace *ut)
{
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    if (!commands->device)
        return;
    if (commands->state.used)
        ut_vk_note_missing_begin(commands);
    if (commands->state.stale)
        ut_vk_disable(commands); /* or its events would pile up, recording after recording */
    commands->state.ended = true;
    write_deferred_copies(commands);
}

/* A primary that is not traced still takes on the secondary's queries, which a submit must reset.
 */
static void adopt_secondary(struct ut_vk_commands *commands, struct ut_vk_commands *secondary)
{
    struct ut_vk_state *state = &commands->state;
    struct ut_vk_recording *theirs = secondary->state.recording;
    struct ut_vk_rebase rebase = {
        .first_result = result_count(commands),
        .first_word = state->recording ? state->recording->argument_size / UT_VK_SLOT_SIZE : 0,
        .result_count = UINT32_MAX,
    };
    if (theirs && ut_vk_ensure_recording(commands))
        ut_vk_recording_adopt(state->recording, theirs);
    if (result_count(commands) > rebase.first_result)
        state->timestamp_deferred = false;
    state->needs_flush |= secondary->state.needs_flush;

    if (ut_vk_is_disabled(commands))
        return;
    ut_vk_slots_clone(&secondary->trace, &commands->trace, rebase);
    state->timestamp_deferred |= secondary->state.timestamp_deferred;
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
        ut_vk_note_use(secondary);
        if (secondary->state.stale)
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
        write_deferred_timestamp(commands);
}
