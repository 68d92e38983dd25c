#include "vulkan/plan.h"

#include "base/clock.h"
#include "base/log.h"
#include "capture/gpu_events.h"
#include "vulkan/description.h"
#include "vulkan/mistakes.h"
#include "vulkan/slots.h"

/* Each of the program's command buffers may be joined by four of ours: the end of one segment, the
 * start of the next, and a timestamp on either side. */
#define MAX_STEPS_PER_INPUT 5

struct planner {
    struct u_trace_vk_queue *queue;
    struct ut_vk_plan *plan;
    struct ut_vk_execution *execution;
    bool wanted; /* something takes the queue's events now */
    uint32_t result_count, word_count;

    /* The open segment. */
    struct ut_vk_segment segment;
    uint64_t segment_id; /* unique in the process */
    size_t prologue_step;
    bool has_waiting_copies;
    const struct ut_vk_batch *batch;
    size_t first_input, next_input;

    const struct ut_vk_batch *unwatched_wait; /* the first batch that waits since the last flush */
};

static bool is_incomplete(const struct ut_vk_commands *commands)
{
    const struct ut_vk_recording *recording = commands->state.recording;
    return commands->state.out_of_memory || (recording && recording->incomplete);
}

/* Whether the layer times the command buffer from outside, as it has no events of its own. */
static bool is_enclosed(const struct ut_vk_commands *commands)
{
    return commands->device->interposer.enclose && ut_vk_is_disabled(commands);
}

static bool has_events(const struct ut_vk_commands *commands)
{
    return is_enclosed(commands) || u_trace_has_points(&commands->trace);
}

static bool has_own_times(const struct ut_vk_commands *commands)
{
    const struct ut_vk_recording *recording = commands->state.recording;
    return recording && recording->result_count && !ut_vk_is_disabled(commands);
}

void ut_vk_drop_events(struct u_trace_vk_queue *queue, struct ut_vk_commands *commands)
{
    if (!u_trace_should_process(&queue->context))
        return;
    if (is_enclosed(commands))
        ut_capture_count_dropped(1);

    /* The events are flushed as a batch to discard, so that the context also drops the open ranges
     * that they would have ended. */
    struct u_trace dropped;
    u_trace_init(&dropped, &queue->context);
    ut_vk_slots_clone(&commands->trace, &dropped, (struct ut_vk_rebase){0});
    u_trace_flush(&dropped, &queue->reader.dropped, ut_vk_frame(queue->device), false);
    u_trace_fini(&dropped);
}

static void add_own_commands(struct planner *planner, VkCommandBuffer handle)
{
    struct ut_vk_plan *plan = planner->plan;
    plan->output[plan->output_count++] = (struct ut_vk_step){handle, UT_VK_OWN_COMMANDS, NULL};
}

static void open_segment(struct planner *planner)
{
    static _Atomic uint64_t segments_opened;
    planner->segment = (struct ut_vk_segment){
        .execution = planner->execution,
        .first_part = (uint32_t)planner->execution->part_count,
        .first_result = planner->result_count,
    };
    planner->segment_id = atomic_fetch_add_explicit(&segments_opened, 1, memory_order_relaxed) + 1;
    planner->has_waiting_copies = false;
    planner->first_input = planner->next_input;
    planner->prologue_step = planner->plan->output_count;
    add_own_commands(planner, NULL); /* stays NULL, and is left out, where nothing needs a reset */
}

/* Hands the open segment to the queue's worker, as a batch of `events`. */
static void flush_segment(struct planner *planner, struct u_trace *events)
{
    struct u_trace_vk_queue *queue = planner->queue;
    struct ut_vk_execution *execution = planner->execution;
    struct ut_vk_segment *segment = &execution->segments[execution->segment_count++];
    *segment = planner->segment;
    planner->unwatched_wait = NULL;

    struct ut_vk_description description;
    ut_vk_describe(&description, planner->plan, planner->batch, planner->first_input,
                   planner->next_input);

    /* Relaxed: the flush below publishes the count to the worker. */
    atomic_fetch_add_explicit(&execution->readers, 1, memory_order_relaxed);
    const struct u_trace_flush_params params = {
        .flush_data = segment,
        .free_data = true,
        .has_frame_nr = true,
        .frame_nr = ut_vk_frame(queue->device),
        .submission_id = planner->plan->submission_id,
        .command_buffer = description.text,
        .submit_ns = ut_boot_ns(),
        .watch_if_empty = true,
    };
    u_trace_flush_with(events, &params);
}

static void close_segment(struct planner *planner)
{
    struct ut_vk_execution *execution = planner->execution;
    VkCommandBuffer prologue = planner->plan->output[planner->prologue_step].handle;
    ut_vk_execution_end_commands(execution, prologue);
    if (!execution->allocation || execution->part_count == planner->segment.first_part)
        return;

    struct ut_vk_segment *segment = &planner->segment;
    segment->end_part = (uint32_t)execution->part_count;
    segment->end_result = planner->result_count;
    if (planner->queue->family->timing == UT_VK_TIMED &&
        segment->end_result > segment->first_result)
        add_own_commands(planner, ut_vk_record_readback(segment));
    flush_segment(planner, &planner->queue->events);
    planner->queue->awaits_work = false;
}

/* Hangs are detected by waiting for segments. So if no segment follows the submit's last semaphore
 * wait, this adds an empty one. */
static void watch_last_wait(struct planner *planner)
{
    const struct ut_vk_batch *batch = planner->unwatched_wait;
    if (!batch || !planner->execution->allocation)
        return;
    planner->segment = (struct ut_vk_segment){.execution = planner->execution};
    planner->batch = batch;
    planner->first_input = batch->first_input;
    planner->next_input = batch->first_input + batch->input_count;

    struct u_trace nothing;
    u_trace_init(&nothing, &planner->queue->context);
    flush_segment(planner, &nothing);
}

/* The command buffer that resets the open segment's queries, or NULL where there is to be none. */
static VkCommandBuffer prologue(struct planner *planner)
{
    struct ut_vk_step *step = &planner->plan->output[planner->prologue_step];
    if (!step->handle && planner->queue->family->timing == UT_VK_TIMED)
        step->handle = ut_vk_execution_begin_commands(planner->execution);
    return step->handle;
}

static void add_timestamp(struct planner *planner, VkPipelineStageFlagBits stage, VkQueryPool pool,
                          uint32_t query)
{
    VkCommandBuffer commands = ut_vk_execution_begin_commands(planner->execution);
    if (commands) {
        if (planner->queue->device->serializes) {
            ut_vk_drain(planner->queue->device, commands);
            stage = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
        }
        planner->queue->device->vk.CmdWriteTimestamp(commands, stage, pool, query);
        ut_vk_flush_timestamps(planner->queue->device, commands);
    }
    ut_vk_execution_end_commands(planner->execution, commands);
    add_own_commands(planner, commands);
}

static bool open_bracket(struct planner *planner, struct ut_vk_query_run *bracket)
{
    struct ut_vk_execution *execution = planner->execution;
    const int first = ut_vk_queries_claim(&execution->device->queries, &execution->brackets, 2,
                                          planner->queue->family->timing == UT_VK_TIMED_BY_HOST);
    if (first < 0)
        return false;
    *bracket = (struct ut_vk_query_run){execution->brackets->pool, (uint32_t)first, 2};
    VkCommandBuffer resets = prologue(planner);
    if (resets)
        execution->device->vk.CmdResetQueryPool(resets, bracket->pool, bracket->first, 2);
    add_timestamp(planner, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, bracket->pool, bracket->first);
    return true;
}

static void add_events(struct planner *planner, struct ut_vk_commands *commands,
                       struct ut_vk_rebase rebase)
{
    struct u_trace_vk_queue *queue = planner->queue;
    if (is_enclosed(commands)) {
        queue->enclosing = &rebase;
        queue->device->interposer.enclose(&queue->events, commands->owner);
        queue->enclosing = NULL;
    } else {
        ut_vk_slots_clone(&commands->trace, &queue->events, rebase);
    }
}

/* Finds times for a command buffer's events, and adds them to the queue's batch. `bracketable` says
 * that commands of ours are allowed on both sides of it. */
static void read_part(struct planner *planner, struct ut_vk_commands *commands,
                      struct ut_vk_part *part, bool bracketable)
{
    /* Arguments past the capacity read as zeros. */
    struct ut_vk_rebase rebase = {.first_word = planner->execution->word_capacity};
    if (part->recording && !ut_vk_is_disabled(commands)) {
        part->read_arguments = true;
        rebase.first_word = part->first_word;
        planner->has_waiting_copies |= part->recording->waiting_count > 0;
        planner->word_count += part->recording->argument_size / UT_VK_SLOT_SIZE;
    }
    if (has_own_times(commands)) {
        part->read_recording = true;
        rebase.first_result = part->first_result;
        rebase.result_count = part->recording->result_count;
        planner->result_count += rebase.result_count;
        rebase.fallback_start = rebase.fallback_end = planner->result_count - 1;
    } else if (bracketable) {
        if (!open_bracket(planner, &part->bracket)) {
            ut_vk_drop_events(planner->queue, commands);
            return;
        }
        rebase.fallback_start = planner->result_count++;
        rebase.fallback_end = planner->result_count++;
    } else if (is_enclosed(commands)) {
        UT_LOG_ONCE("a command buffer that cannot hold timestamps is not timed from outside either "
                    "where it shares a suspended render pass with another");
        return;
    } else {
        /* It lies inside a suspended pass, and so has no work of its own. */
        rebase.fallback_start = rebase.fallback_end = UT_MAX(planner->result_count, 1) - 1;
    }
    /* On a tiler, an end in a suspended pass takes the first timestamp after the whole pass. */
    if (commands->device->is_tiler && !bracketable)
        rebase.fallback_end = planner->result_count;
    add_events(planner, commands, rebase);
}

static void plan_commands(struct planner *planner, const struct ut_vk_step *step,
                          bool may_insert_before, bool may_insert_after)
{
    struct ut_vk_commands *commands = step->commands;
    struct ut_vk_execution *execution = planner->execution;
    struct ut_vk_recording *recording = commands->state.recording;

    /* A command buffer that comes twice would overwrite its own queries, so it starts a new
     * segment. So does any that follows deferred copies, whose source it might overwrite. */
    if (may_insert_before && (planner->has_waiting_copies ||
                              (recording && recording->last_segment == planner->segment_id))) {
        close_segment(planner);
        open_segment(planner);
    }

    struct ut_vk_part *part = &execution->parts[execution->part_count++];
    *part = (struct ut_vk_part){
        .recording = recording ? ut_vk_recording_ref(recording) : NULL,
        .first_result = planner->result_count,
        .first_word = planner->word_count,
    };
    if (recording) {
        recording->last_segment = planner->segment_id;
        VkCommandBuffer resets = prologue(planner);
        if (resets)
            ut_vk_recording_reset(recording, resets);
    }

    if (planner->wanted && has_events(commands)) {
        if (execution->allocation && !is_incomplete(commands))
            read_part(planner, commands, part, may_insert_before && may_insert_after);
        else
            ut_vk_drop_events(planner->queue, commands);
    }
    planner->plan->output[planner->plan->output_count++] = *step;
    if (part->bracket.count)
        add_timestamp(planner, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, part->bracket.pool,
                      part->bracket.first + 1);
}

/* Nothing may come between a suspended pass and its resumption, which are always in one batch. */
static void plan_batch(struct planner *planner, struct ut_vk_batch *batch)
{
    struct ut_vk_plan *plan = planner->plan;
    const size_t first_output = plan->output_count;
    planner->batch = batch;
    if (batch->waits && !planner->unwatched_wait)
        planner->unwatched_wait = batch;
    bool suspended = false;
    open_segment(planner);
    for (; planner->next_input < batch->first_input + batch->input_count; planner->next_input++) {
        const struct ut_vk_step *step = &plan->input[planner->next_input];
        const struct ut_vk_commands *commands = step->commands;
        if (!commands) {
            plan->output[plan->output_count++] = *step;
            suspended = planner->queue->device->can_suspend;
            continue;
        }
        const enum ut_vk_opening opening = commands->state.opening;
        const bool may_insert_before = !suspended || opening == UT_VK_OPENS_CLEAN;
        if (opening != UT_VK_OPENS_UNDECIDED)
            suspended = commands->state.suspended;
        plan_commands(planner, step, may_insert_before, !suspended);
    }
    close_segment(planner);
    batch->output_count = (uint32_t)(plan->output_count - first_output);
}

struct needs {
    bool resets, events, watching;
    uint64_t result_count, word_count; /* at most */
};

static struct needs count_needs(struct u_trace_vk_queue *queue)
{
    struct ut_vk_plan *plan = &queue->plan;
    struct needs needs = {0};
    for (size_t i = 0; i < plan->batch_count; i++)
        needs.watching |= plan->batches[i].waits;
    pthread_mutex_lock(&queue->device->lock);
    for (size_t i = 0; i < plan->input_count; i++) {
        struct ut_vk_commands *commands = ut_vk_commands_find(queue->device, plan->input[i].handle);
        if (commands)
            ut_vk_note_use(commands);
        /* The GPU would wait for ever for the timestamps of a stale recording. */
        plan->input[i].commands = commands && !commands->state.stale ? commands : NULL;
        if (!plan->input[i].commands)
            continue;
        const struct ut_vk_recording *recording = commands->state.recording;
        needs.resets |= recording != NULL;
        needs.events |= has_events(commands);
        needs.result_count += has_own_times(commands) ? recording->result_count : 2;
        needs.word_count += recording ? recording->argument_size / UT_VK_SLOT_SIZE : 0;
    }
    pthread_mutex_unlock(&queue->device->lock);
    return needs;
}

/* Makes all the room that planning needs, so that it can't fail halfway. */
static struct ut_vk_execution *prepare(struct u_trace_vk_queue *queue)
{
    struct ut_vk_plan *plan = &queue->plan;
    const size_t count = plan->input_count;
    if (!UT_ARRAY_RESERVE(plan->output, plan->output_capacity,
                          count * MAX_STEPS_PER_INPUT + plan->batch_count))
        return NULL;
    struct ut_vk_execution *execution =
        ut_vk_execution_take(&queue->executions, queue->device, queue->family->index);
    if (!execution ||
        (UT_ARRAY_RESERVE(execution->parts, execution->part_capacity, count) &&
         UT_ARRAY_RESERVE(execution->segments, execution->segment_capacity, count + 1)))
        return execution;
    ut_vk_execution_finish_submit(&queue->executions, execution, UT_VK_REFUSED);
    return NULL;
}

enum ut_vk_plan_result ut_vk_plan_submit(struct u_trace_vk_queue *queue,
                                         struct ut_vk_execution **execution)
{
    struct ut_vk_plan *plan = &queue->plan;
    const struct needs needs = count_needs(queue);
    const bool wanted = (needs.events || needs.watching) && u_trace_should_process(&queue->context);
    if (!wanted && !needs.resets)
        return UT_VK_PLAN_UNCHANGED;

    *execution = prepare(queue);
    if (!*execution)
        return UT_VK_PLAN_FAILED;
    if (wanted && !ut_vk_execution_reserve(*execution, &queue->executions, needs.result_count,
                                           needs.word_count))
        UT_LOG_ONCE("no room for the results of more GPU work in flight: dropping events");

    struct planner planner = {queue, plan, *execution, .wanted = wanted};
    plan->output_count = 0;
    for (size_t i = 0; i < plan->batch_count; i++)
        plan_batch(&planner, &plan->batches[i]);
    watch_last_wait(&planner);
    return UT_VK_PLAN_READY;
}
