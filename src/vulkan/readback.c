#include "vulkan/readback.h"

#include "base/clock.h"

#define FENCE_WAIT_NS (20 * UT_NS_PER_MS)

/* After this long, a submit's early segments are taken without waiting for its later ones. */
#define SLOW_NS (100 * UT_NS_PER_MS)

static size_t word_offset(const struct ut_vk_execution *execution, uint32_t word)
{
    return execution->result_capacity * sizeof(uint64_t) + word * sizeof(uint32_t);
}

static void copy_arguments(const struct ut_vk_execution *execution, const struct ut_vk_part *part,
                           VkCommandBuffer commands)
{
    const struct ut_vk_recording *recording = part->recording;
    VkDeviceSize offset = execution->allocation->offset + word_offset(execution, part->first_word);
    ut_vk_recording_copy_waiting(recording, commands);
    for (size_t i = 0; i < recording->argument_run_count; i++) {
        const struct ut_vk_argument_run *run = &recording->arguments[i];
        const VkBufferCopy region = {run->offset, offset, run->size};
        VkBuffer to = execution->allocation->buffer;
        if (run->buffer)
            execution->device->vk.CmdCopyBuffer(commands, run->buffer, to, 1, &region);
        else
            execution->device->vk.CmdCopyQueryPoolResults(
                commands, run->queries.pool, run->queries.first, run->queries.count, to, offset,
                run->size / run->queries.count, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        offset += run->size;
    }
}

/* With WAIT, the copy is ordered after the writes, and before the next reset, with no barrier. */
static void copy_results(const struct ut_vk_execution *execution, const struct ut_vk_part *part,
                         VkCommandBuffer commands)
{
    VkDeviceSize offset = execution->allocation->offset + part->first_result * sizeof(uint64_t);
    size_t count;
    const struct ut_vk_query_run *runs = ut_vk_part_runs(part, &count);
    for (size_t i = 0; i < count; i++) {
        execution->device->vk.CmdCopyQueryPoolResults(
            commands, runs[i].pool, runs[i].first, runs[i].count, execution->allocation->buffer,
            offset, sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
        offset += runs[i].count * sizeof(uint64_t);
    }
}

VkCommandBuffer ut_vk_record_readback(const struct ut_vk_segment *segment)
{
    struct ut_vk_execution *execution = segment->execution;
    VkCommandBuffer commands = ut_vk_execution_begin_commands(execution);
    if (!commands)
        return NULL;
    for (uint32_t i = segment->first_part; i < segment->end_part; i++) {
        if (execution->parts[i].read_arguments)
            copy_arguments(execution, &execution->parts[i], commands);
        copy_results(execution, &execution->parts[i], commands);
    }
    /* A fence alone makes nothing visible to the host. */
    ut_vk_barrier(execution->device, commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                  VK_ACCESS_TRANSFER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                  VK_ACCESS_HOST_READ_BIT);
    ut_vk_execution_end_commands(execution, commands);
    return commands;
}

/* Reads the segment's queries on the host. Results that are not available stay unchanged. */
static void fetch_results(const struct ut_vk_reader *reader, uint64_t *results)
{
    const struct ut_vk_segment *segment = reader->segment;
    const struct u_trace_vk_device *device = reader->device;
    for (uint32_t i = segment->first_part; i < segment->end_part; i++) {
        const struct ut_vk_part *part = &segment->execution->parts[i];
        uint64_t *next = results + part->first_result;
        size_t count;
        const struct ut_vk_query_run *runs = ut_vk_part_runs(part, &count);
        for (size_t j = 0; j < count && !reader->abandoned; j++) {
            device->vk.GetQueryPoolResults(device->handle, runs[j].pool, runs[j].first,
                                           runs[j].count, runs[j].count * sizeof(*next), next,
                                           sizeof(*next), VK_QUERY_RESULT_64_BIT);
            next += runs[j].count;
        }
    }
}

/* Counts the results that the GPU has copied into the zeroed memory. If a timestamp really is 0,
 * the segment is merely taken later, at the fence. */
static uint32_t count_copied(const struct ut_vk_segment *segment)
{
    const volatile uint64_t *results = segment->execution->allocation->data;
    uint32_t count = 0;
    for (uint32_t i = segment->first_result; i < segment->end_result; i++)
        count += results[i] != 0;
    return count;
}

static bool is_copied(const struct ut_vk_segment *segment)
{
    return segment->end_result > segment->first_result &&
           count_copied(segment) == segment->end_result - segment->first_result;
}

static enum u_trace_progress take_results(struct ut_vk_reader *reader)
{
    const struct ut_vk_segment *segment = reader->segment;
    const struct ut_vk_execution *execution = segment->execution;
    uint64_t *results = execution->allocation->data;
    reader->copied = false;
    if (segment->end_result == segment->first_result)
        return U_TRACE_PROGRESS_DONE;
    if (reader->by_host)
        fetch_results(reader, results);
    if (reader->abandoned)
        return U_TRACE_PROGRESS_DISCARD;

    /* On a lost device, a fence may report success for work that never ran. */
    if (results[segment->first_result] == 0 && count_copied(segment) == 0)
        return U_TRACE_PROGRESS_DISCARD;

    ut_vk_counter_anchor(&reader->counter, results[segment->end_result - 1], execution->planned_ns,
                         ut_clock_ns(CLOCK_MONOTONIC));
    reader->results = results;
    reader->last_ns_is_old = true;
    return U_TRACE_PROGRESS_DONE;
}

/* After a device loss all results are undefined, so every segment is dropped. The loss is reported
 * for the first one that did not finish. */
static enum u_trace_progress report_loss(const struct ut_vk_segment *segment)
{
    const struct ut_vk_execution *execution = segment->execution;
    const bool is_last = segment == &execution->segments[execution->segment_count - 1];
    return !is_last && is_copied(segment) ? U_TRACE_PROGRESS_DISCARD : U_TRACE_PROGRESS_DEVICE_LOST;
}

static enum u_trace_progress await_fence(struct ut_vk_reader *reader)
{
    const struct ut_vk_segment *segment = reader->segment;
    struct ut_vk_execution *execution = segment->execution;
    const struct u_trace_vk_device *device = reader->device;
    if (execution->fence_seen)
        return take_results(reader);

    /* Where no worker could be started, this runs on the program's thread, which must not wait. */
    const uint64_t wait_ns =
        pthread_equal(execution->submitter, pthread_self()) ? 0 : FENCE_WAIT_NS;
    const VkResult result =
        device->vk.WaitForFences(device->handle, 1, &execution->fence, VK_TRUE, wait_ns);
    if (reader->abandoned)
        return U_TRACE_PROGRESS_DISCARD;
    if (result == VK_ERROR_DEVICE_LOST)
        return report_loss(segment);
    execution->fence_seen = result == VK_SUCCESS;

    /* Results that were all in memory before this wait are complete by now, arguments included. */
    if (execution->fence_seen || reader->copied)
        return take_results(reader);
    if (ut_clock_ns(CLOCK_MONOTONIC) - execution->planned_ns > SLOW_NS)
        reader->copied = is_copied(segment);
    return U_TRACE_PROGRESS_PENDING;
}

static enum u_trace_progress batch_progress(struct ut_vk_reader *reader, void *flush_data)
{
    if (flush_data == &reader->dropped)
        return U_TRACE_PROGRESS_DISCARD;
    reader->copied &= reader->segment == flush_data;
    reader->segment = flush_data;
    reader->results = NULL;
    if (!reader->segment)
        return U_TRACE_PROGRESS_DONE;

    /* Acquire: pairs with the end of the submit. */
    switch (atomic_load_explicit(&reader->segment->execution->status, memory_order_acquire)) {
    case UT_VK_PLANNED:
        return U_TRACE_PROGRESS_PENDING;
    case UT_VK_SUBMITTED:
        return await_fence(reader);
    case UT_VK_LOST:
        return report_loss(reader->segment);
    default:
        return U_TRACE_PROGRESS_DISCARD;
    }
}

static bool read_clocks(struct ut_vk_reader *reader, struct u_trace_calibration *now)
{
    struct ut_vk_calibration sample;
    const uint64_t before_ns = ut_clock_ns(CLOCK_MONOTONIC);
    if (!ut_vk_calibrate(&reader->device->calibrator, &reader->abandoned, &sample))
        return false;

    /* This uses a copy of the counter, so that its anchor stays with the batch being read. */
    struct ut_vk_counter counter = reader->counter;
    now->gpu_ns =
        ut_vk_counter_anchor(&counter, sample.gpu_raw, before_ns, ut_clock_ns(CLOCK_MONOTONIC));
    now->cpu_ns = sample.cpu_ns;
    now->cpu_clock = reader->device->calibrator.cpu_clock;
    if (!reader->counter.started)
        reader->counter = counter;
    return true;
}

/* Until a reset has run, its queries still show an earlier execution, whose times are too early. */
static void clear_stale_results(struct ut_vk_reader *reader, uint64_t *results)
{
    const struct ut_vk_segment *segment = reader->segment;
    const uint64_t planned_ns = segment->execution->planned_ns;
    struct u_trace_calibration now;
    const bool calibrated = reader->device->calibrator.get && read_clocks(reader, &now);
    const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);

    uint64_t floor_ns = reader->last_ns;
    if (calibrated) {
        const uint64_t age_ns = now_ns - planned_ns;
        const uint64_t age_with_drift_ns = age_ns + age_ns / 1000;
        floor_ns = UT_MAX(floor_ns, now.gpu_ns - UT_MIN(age_with_drift_ns, now.gpu_ns));
    }
    for (uint32_t i = segment->first_result; i < segment->end_result; i++) {
        struct ut_vk_counter counter = reader->counter;
        if (results[i] &&
            ut_vk_counter_anchor(&counter, results[i], planned_ns, now_ns) <= floor_ns)
            results[i] = 0;
    }
}

/* Reads the queries of unfinished work, to see how far it has come. Lavapipe is not asked, since it
 * would wait until the whole device is idle. */
static void peek_results(struct ut_vk_reader *reader)
{
    const struct ut_vk_segment *segment = reader->segment;
    const size_t size = segment->end_result * sizeof(uint64_t);
    uint64_t *results = (uint64_t *)(void *)ut_bytes_room(&reader->partial, size);
    if (!results)
        return;
    memset(results, 0, size);
    if (!reader->device->is_lavapipe &&
        atomic_load_explicit(&segment->execution->status, memory_order_acquire) ==
            UT_VK_SUBMITTED) {
        fetch_results(reader, results);
        clear_stale_results(reader, results);
    }
    reader->results = results;
}

/* Returns the event's timestamp, or NULL where it has none of its own. */
static const uint64_t *result_of(const struct ut_vk_reader *reader, const void *slots,
                                 uint64_t offset)
{
    const struct ut_vk_segment *segment = reader->segment;
    const struct ut_vk_slot slot = ut_vk_slot_load(slots, offset);
    if (!reader->results || slot.kind == UT_VK_SLOT_NONE ||
        segment->end_result == segment->first_result)
        return NULL;
    const uint32_t number = slot.number;
    return &reader->results[UT_MIN(UT_MAX(number, segment->first_result), segment->end_result - 1)];
}

static enum u_trace_progress event_progress(struct ut_vk_reader *reader, void *slots,
                                            uint64_t offset, void *flush_data)
{
    if (!flush_data || flush_data != reader->segment)
        return U_TRACE_PROGRESS_PENDING;

    if (!reader->results)
        peek_results(reader);
    const uint64_t *result = result_of(reader, slots, offset);
    return reader->results && (!result || *result) ? U_TRACE_PROGRESS_DONE
                                                   : U_TRACE_PROGRESS_PENDING;
}

static enum u_trace_progress get_progress(struct u_trace_context *context, void *slots,
                                          uint64_t offset, void *flush_data)
{
    struct ut_vk_reader *reader = context->pctx;
    ut_vk_set_internal(reader->device, true);
    const enum u_trace_progress progress = slots ? event_progress(reader, slots, offset, flush_data)
                                                 : batch_progress(reader, flush_data);
    ut_vk_set_internal(reader->device, false);
    return progress;
}

static uint64_t read_timestamp(struct u_trace_context *context, void *slots, uint64_t offset,
                               uint32_t flags, void *flush_data)
{
    (void)flags, (void)flush_data;
    struct ut_vk_reader *reader = context->pctx;
    const uint64_t *result = result_of(reader, slots, offset);
    if (!result)
        return reader->last_ns;
    const uint64_t ns = ut_vk_counter_ns(&reader->counter, *result);
    /* The clock may have gone backwards since the last segment. */
    reader->last_ns = reader->last_ns_is_old ? ns : UT_MAX(reader->last_ns, ns);
    reader->last_ns_is_old = false;
    return ns;
}

static const void *get_arguments(struct u_trace_context *context, void *slots, uint64_t offset,
                                 uint32_t size)
{
    struct ut_vk_reader *reader = context->pctx;
    char *values = reader->arguments;
    if (!reader->segment)
        return NULL;

    const struct ut_vk_execution *execution = reader->segment->execution;
    const char *memory = execution->allocation->data;
    memset(values, 0, size);
    for (uint32_t at = 0; at + UT_VK_SLOT_SIZE <= size; at += UT_VK_SLOT_SIZE) {
        const struct ut_vk_slot slot = ut_vk_slot_load(slots, offset + at);
        if (slot.kind == UT_VK_SLOT_ARGUMENT && slot.number < execution->word_capacity)
            memcpy(values + at, memory + word_offset(execution, slot.number), UT_VK_SLOT_SIZE);
    }
    return values;
}

static void release_segment(struct u_trace_context *context, void *flush_data)
{
    (void)context;
    const struct ut_vk_segment *segment = flush_data;
    /* Release: the submitting thread may now use the execution again. */
    atomic_fetch_sub_explicit(&segment->execution->readers, 1, memory_order_release);
}

static bool calibrate(struct u_trace_context *context, struct u_trace_calibration *now)
{
    return read_clocks(context->pctx, now);
}

void ut_vk_reader_init(struct ut_vk_reader *reader, struct u_trace_vk_device *device,
                       const struct ut_vk_family *family, struct u_trace_context_params *params)
{
    *reader = (struct ut_vk_reader){
        .device = device,
        .by_host = family->timing == UT_VK_TIMED_BY_HOST,
        .counter = {.period_ns = device->period_ns, .bits = family->timestamp_bits},
    };
    params->pctx = reader;
    params->get_progress = get_progress;
    params->read_ts = read_timestamp;
    params->get_data = get_arguments;
    params->delete_flush_data = release_segment;
    params->calibrate = device->calibrator.get ? calibrate : NULL;
}

void ut_vk_reader_fini(struct ut_vk_reader *reader)
{
    ut_bytes_fini(&reader->partial);
}
