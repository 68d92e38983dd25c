#include "vulkan/recording.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/keep_errno.h"

#define LARGEST_ARGUMENT_ALLOCATION (64u << 10)

struct ut_vk_recording *ut_vk_recording_create(struct u_trace_vk_device *device, bool by_host)
{
    UT_KEEP_ERRNO;
    struct ut_vk_recording *recording = calloc(1, sizeof(*recording));
    if (!recording)
        return NULL;
    recording->device = device;
    recording->by_host = by_host;
    atomic_init(&recording->references, 1);
    /* Relaxed: the program orders recording before submitting. */
    atomic_fetch_add_explicit(&device->recording_count, 1, memory_order_relaxed);
    return recording;
}

struct ut_vk_recording *ut_vk_recording_ref(struct ut_vk_recording *recording)
{
    atomic_fetch_add_explicit(&recording->references, 1, memory_order_relaxed);
    return recording;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its secondaries */
void ut_vk_recording_unref(struct ut_vk_recording *recording)
{
    /* Acquire and release: whoever frees it must see every other holder's last use. */
    if (!recording ||
        atomic_fetch_sub_explicit(&recording->references, 1, memory_order_acq_rel) != 1)
        return;

    struct u_trace_vk_device *device = recording->device;
    for (size_t i = 0; i < recording->secondary_count; i++)
        ut_vk_recording_unref(recording->secondaries[i]);
    ut_vk_queries_release(&device->queries, recording->blocks);
    for (size_t work = 0; work < UT_VK_WORK_COUNT; work++)
        ut_vk_queries_release(&device->statistics[work], recording->statistics_blocks[work]);
    ut_vk_memory_release(&device->memory, recording->allocations);
    atomic_fetch_sub_explicit(&device->recording_count, 1, memory_order_relaxed);
    free(recording->secondaries);
    free(recording->results);
    free(recording->arguments);
    free(recording->waiting);
    free(recording);
}

static bool add_results(struct ut_vk_recording *recording, struct ut_vk_query_run run)
{
    const size_t count = recording->result_run_count;
    if (!UT_ARRAY_RESERVE(recording->results, recording->result_run_capacity, count + 1))
        return false;
    struct ut_vk_query_run *end = recording->results + count;
    if (count && end[-1].pool == run.pool && end[-1].first + end[-1].count == run.first)
        end[-1].count += run.count;
    else
        recording->results[recording->result_run_count++] = run;
    recording->result_count += run.count;
    return true;
}

void ut_vk_recording_stamp(struct ut_vk_recording *recording, VkCommandBuffer commands,
                           VkPipelineStageFlagBits stage, uint32_t width)
{
    struct u_trace_vk_device *device = recording->device;
    if (UT_UNLIKELY(recording->incomplete))
        return;

    /* Only the first of a multiview timestamp's queries is sure to hold the time. */
    const int query =
        ut_vk_queries_claim(&device->queries, &recording->blocks, width, recording->by_host);
    if (query >= 0 && add_results(recording, (struct ut_vk_query_run){recording->blocks->pool,
                                                                      (uint32_t)query, 1}))
        device->vk.CmdWriteTimestamp(commands, stage, recording->blocks->pool, (uint32_t)query);
    else
        recording->incomplete = true;
}

static bool continues(const struct ut_vk_argument_run *last, const struct ut_vk_argument_run *run)
{
    if (run->buffer)
        return last->buffer == run->buffer && last->offset + last->size == run->offset;
    return last->queries.pool == run->queries.pool &&
           last->queries.first + last->queries.count == run->queries.first;
}

static bool add_arguments(struct ut_vk_recording *recording, struct ut_vk_argument_run run)
{
    const size_t count = recording->argument_run_count;
    if (!UT_ARRAY_RESERVE(recording->arguments, recording->argument_run_capacity, count + 1))
        return false;
    struct ut_vk_argument_run *end = recording->arguments + count;
    if (count && continues(end - 1, &run)) {
        end[-1].size += run.size;
        end[-1].queries.count += run.queries.count;
    } else {
        recording->arguments[recording->argument_run_count++] = run;
    }
    recording->argument_size += run.size;
    return true;
}

static bool add_waiting(struct ut_vk_recording *recording, struct ut_vk_copy copy)
{
    if (!UT_ARRAY_RESERVE(recording->waiting, recording->waiting_capacity,
                          recording->waiting_count + 1))
        return false;
    recording->waiting[recording->waiting_count++] = copy;
    return true;
}

static struct ut_vk_allocation *allocation_with_room(struct ut_vk_recording *recording,
                                                     uint32_t size)
{
    struct ut_vk_allocation *last = recording->allocations;
    if (last && last->size - recording->allocation_used >= size)
        return last;

    struct ut_vk_allocation *allocation =
        ut_vk_memory_take(&recording->device->memory,
                          last ? UT_MIN(last->size * 4, LARGEST_ARGUMENT_ALLOCATION) : size);
    if (allocation) {
        allocation->next = last;
        recording->allocations = allocation;
        recording->allocation_used = 0;
    }
    return allocation;
}

bool ut_vk_recording_capture(struct ut_vk_recording *recording, VkBuffer from, uint64_t offset,
                             uint32_t size)
{
    UT_KEEP_ERRNO;
    const uint32_t room = UT_ALIGN(size, (uint32_t)sizeof(uint64_t));
    const struct ut_vk_allocation *allocation = allocation_with_room(recording, room);
    if (!allocation)
        return false;
    const uint32_t to_offset = allocation->offset + recording->allocation_used;
    recording->allocation_used += room;
    return add_waiting(recording,
                       (struct ut_vk_copy){from, allocation->buffer, {offset, to_offset, size}}) &&
           add_arguments(recording,
                         (struct ut_vk_argument_run){allocation->buffer, to_offset, .size = room});
}

struct ut_vk_query_run ut_vk_recording_claim_statistics(struct ut_vk_recording *recording,
                                                        enum ut_vk_work work, uint32_t count)
{
    UT_KEEP_ERRNO;
    struct ut_vk_queries *queries = &recording->device->statistics[work];
    struct ut_vk_block **blocks = &recording->statistics_blocks[work];
    const int first = ut_vk_queries_claim(queries, blocks, count, false);
    if (first < 0)
        return (struct ut_vk_query_run){0};
    const struct ut_vk_argument_run run = {.size = count * ut_vk_result_size(queries),
                                           .queries = {(*blocks)->pool, (uint32_t)first, count}};
    return add_arguments(recording, run) ? run.queries : (struct ut_vk_query_run){0};
}

void ut_vk_recording_adopt(struct ut_vk_recording *recording, struct ut_vk_recording *secondary)
{
    if (!UT_ARRAY_RESERVE(recording->secondaries, recording->secondary_capacity,
                          recording->secondary_count + 1)) {
        recording->incomplete = true;
        return;
    }
    recording->secondaries[recording->secondary_count++] = ut_vk_recording_ref(secondary);

    bool whole = !secondary->incomplete;
    for (size_t i = 0; whole && i < secondary->result_run_count; i++)
        whole = add_results(recording, secondary->results[i]);
    for (size_t i = 0; whole && i < secondary->argument_run_count; i++)
        whole = add_arguments(recording, secondary->arguments[i]);
    for (size_t i = 0; whole && i < secondary->waiting_count; i++)
        whole = add_waiting(recording, secondary->waiting[i]);
    recording->incomplete |= !whole;
}

void ut_vk_flush_timestamps(const struct u_trace_vk_device *device, VkCommandBuffer commands)
{
    if (device->is_lavapipe)
        device->vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                      VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0, NULL, 0,
                                      NULL);
}

void ut_vk_drain(const struct u_trace_vk_device *device, VkCommandBuffer commands)
{
    ut_vk_barrier(device, commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0);
}

void ut_vk_barrier(const struct u_trace_vk_device *device, VkCommandBuffer commands,
                   VkPipelineStageFlags from_stages, VkAccessFlags from_access,
                   VkPipelineStageFlags to_stages, VkAccessFlags to_access)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = from_access,
        .dstAccessMask = to_access,
    };
    device->vk.CmdPipelineBarrier(commands, from_stages, to_stages, 0, 1, &barrier, 0, NULL, 0,
                                  NULL);
}

void ut_vk_recording_copy_waiting(const struct ut_vk_recording *recording, VkCommandBuffer commands)
{
    const struct u_trace_vk_device *device = recording->device;
    if (recording->waiting_count == 0)
        return;

    /* The program's own barriers cover the indirect read, not our copy of the same bytes. */
    ut_vk_barrier(device, commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT,
                  VK_PIPELINE_STAGE_TRANSFER_BIT,
                  VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    for (size_t i = 0; i < recording->waiting_count; i++) {
        const struct ut_vk_copy *copy = &recording->waiting[i];
        device->vk.CmdCopyBuffer(commands, copy->from, copy->to, 1, &copy->region);
    }
    /* Holds back whatever overwrites the source next, and readies the copy for the read-back. */
    ut_vk_barrier(device, commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_TRANSFER_READ_BIT);
}

static void reset_blocks(const struct u_trace_vk_device *device, const struct ut_vk_block *block,
                         VkCommandBuffer commands)
{
    for (; block; block = block->next) {
        if (commands)
            device->vk.CmdResetQueryPool(commands, block->pool, 0, block->used);
        else
            device->vk.ResetQueryPool(device->handle, block->pool, 0, block->used);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program nests its secondaries */
void ut_vk_recording_reset(const struct ut_vk_recording *recording, VkCommandBuffer commands)
{
    reset_blocks(recording->device, recording->blocks, commands);
    for (size_t work = 0; work < UT_VK_WORK_COUNT; work++)
        reset_blocks(recording->device, recording->statistics_blocks[work], commands);
    for (size_t i = 0; i < recording->secondary_count; i++)
        ut_vk_recording_reset(recording->secondaries[i], commands);
}
