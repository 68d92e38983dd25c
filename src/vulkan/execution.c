#include "vulkan/execution.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/settings.h"

#define BYTES_IN_DRIVER (8u << 10) /* an estimate for a fence, a pool and its buffers */
#define MAX_IDLE 64
#define FINAL_WAIT_NS (2 * UT_NS_PER_S)

static void push(struct ut_vk_execution_list *list, struct ut_vk_execution *execution)
{
    execution->next = NULL;
    *(list->first ? &list->last->next : &list->first) = execution;
    list->last = execution;
    list->count++;
}

static struct ut_vk_execution *pop(struct ut_vk_execution_list *list)
{
    struct ut_vk_execution *execution = list->first;
    if (execution) {
        list->first = execution->next;
        list->count--;
    }
    return execution;
}

static void release_resources(struct ut_vk_execution *execution)
{
    for (size_t i = 0; i < execution->part_count; i++)
        ut_vk_recording_unref(execution->parts[i].recording);
    ut_vk_queries_release(&execution->device->queries, execution->brackets);
    ut_vk_memory_release(&execution->device->memory, execution->allocation);
    execution->part_count = execution->segment_count = execution->buffers_used = 0;
    execution->brackets = NULL;
    execution->allocation = NULL;
    execution->fence_seen = false;
}

static void destroy(struct ut_vk_execution *execution)
{
    const struct u_trace_vk_device *device = execution->device;
    device->vk.DestroyCommandPool(device->handle, execution->pool, NULL);
    device->vk.DestroyFence(device->handle, execution->fence, NULL);
    release_resources(execution);
    free(execution->buffers);
    free(execution->parts);
    free(execution->segments);
    free(execution);
}

static struct ut_vk_execution *create(struct u_trace_vk_device *device, uint32_t family)
{
    struct ut_vk_execution *execution = calloc(1, sizeof(*execution));
    if (!execution)
        return NULL;
    execution->device = device;

    const VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkCommandPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
        .queueFamilyIndex = family,
    };
    if (device->vk.CreateFence(device->handle, &fence_info, NULL, &execution->fence) ==
        VK_SUCCESS) {
        if (device->vk.CreateCommandPool(device->handle, &pool_info, NULL, &execution->pool) ==
            VK_SUCCESS)
            return execution;
        device->vk.DestroyFence(device->handle, execution->fence, NULL);
    }
    free(execution);
    return NULL;
}

struct ut_vk_execution *ut_vk_execution_take(struct ut_vk_executions *executions,
                                             struct u_trace_vk_device *device, uint32_t family)
{
    struct ut_vk_execution *execution = pop(&executions->idle);
    if (!execution)
        execution = create(device, family);
    if (execution) {
        execution->submitter = pthread_self();
        execution->planned_ns = ut_clock_ns(CLOCK_MONOTONIC);
        atomic_store_explicit(&execution->status, UT_VK_PLANNED, memory_order_relaxed);
    }
    return execution;
}

bool ut_vk_execution_reserve(struct ut_vk_execution *execution,
                             const struct ut_vk_executions *executions, uint64_t result_count,
                             uint64_t word_count)
{
    const uint64_t size = result_count * sizeof(uint64_t) + word_count * sizeof(uint32_t);
    if (executions->read.count >= ut_settings()->buffer_size / BYTES_IN_DRIVER || size > INT32_MAX)
        return false;
    execution->allocation = ut_vk_memory_take(&execution->device->memory, (size_t)size);
    if (!execution->allocation)
        return false;
    memset(execution->allocation->data, 0, (size_t)size);
    execution->result_capacity = (uint32_t)result_count;
    execution->word_capacity = (uint32_t)word_count;
    return true;
}

static bool allocate_commands(struct ut_vk_execution *execution)
{
    const struct u_trace_vk_device *device = execution->device;
    const VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = execution->pool,
        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        .commandBufferCount = 1,
    };
    VkCommandBuffer commands;
    if (!UT_ARRAY_RESERVE(execution->buffers, execution->buffer_capacity,
                          execution->buffer_count + 1) ||
        device->vk.AllocateCommandBuffers(device->handle, &info, &commands) != VK_SUCCESS)
        return false;
    if (device->interposer.set_loader_data &&
        device->interposer.set_loader_data(device->handle, commands) != VK_SUCCESS)
        return false;
    execution->buffers[execution->buffer_count++] = commands;
    return true;
}

VkCommandBuffer ut_vk_execution_begin_commands(struct ut_vk_execution *execution)
{
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    if (execution->buffers_used < execution->buffer_count || allocate_commands(execution)) {
        VkCommandBuffer commands = execution->buffers[execution->buffers_used++];
        if (execution->device->vk.BeginCommandBuffer(commands, &info) == VK_SUCCESS)
            return commands;
    }
    execution->failed = true;
    return NULL;
}

void ut_vk_execution_end_commands(struct ut_vk_execution *execution, VkCommandBuffer commands)
{
    if (commands && execution->device->vk.EndCommandBuffer(commands) != VK_SUCCESS)
        execution->failed = true;
}

void ut_vk_execution_finish_submit(struct ut_vk_executions *executions,
                                   struct ut_vk_execution *execution, enum ut_vk_status status)
{
    /* Release: the queue's worker may use the fence only once the submit has returned. */
    atomic_store_explicit(&execution->status, status, memory_order_release);
    push(execution->allocation ? &executions->read : &executions->unread, execution);
}

static enum ut_vk_status status_of(const struct ut_vk_execution *execution)
{
    return atomic_load_explicit(&execution->status, memory_order_relaxed);
}

static bool has_ended(const struct ut_vk_execution *execution)
{
    const struct u_trace_vk_device *device = execution->device;
    if (status_of(execution) == UT_VK_UNFENCED) {
        /* A fence covers all earlier work on its queue. */
        do
            execution = execution->next;
        while (execution && status_of(execution) != UT_VK_SUBMITTED);
        return execution &&
               device->vk.GetFenceStatus(device->handle, execution->fence) == VK_SUCCESS;
    }
    return status_of(execution) != UT_VK_SUBMITTED || execution->fence_seen ||
           device->vk.GetFenceStatus(device->handle, execution->fence) != VK_NOT_READY;
}

static bool reset_for_reuse(struct ut_vk_execution *execution)
{
    const struct u_trace_vk_device *device = execution->device;
    return !execution->failed && status_of(execution) == UT_VK_SUBMITTED &&
           device->vk.ResetFences(device->handle, 1, &execution->fence) == VK_SUCCESS &&
           device->vk.ResetCommandPool(device->handle, execution->pool, 0) == VK_SUCCESS;
}

static void reclaim(struct ut_vk_executions *executions, struct ut_vk_execution_list *list)
{
    /* Acquire: pairs with the queue's worker letting go of its last segment. */
    while (list->first && atomic_load_explicit(&list->first->readers, memory_order_acquire) == 0 &&
           has_ended(list->first)) {
        struct ut_vk_execution *execution = pop(list);
        if (executions->idle.count < MAX_IDLE && reset_for_reuse(execution)) {
            release_resources(execution);
            push(&executions->idle, execution);
        } else {
            destroy(execution);
        }
    }
}

void ut_vk_executions_reclaim(struct ut_vk_executions *executions)
{
    reclaim(executions, &executions->read);
    reclaim(executions, &executions->unread);
}

/* The program has waited for its own work, but our fence may signal a moment after that. */
static bool destroy_when_ended(struct ut_vk_execution_list *list, uint64_t deadline_ns)
{
    while (list->first) {
        const struct u_trace_vk_device *device = list->first->device;
        const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC);
        if (status_of(list->first) == UT_VK_SUBMITTED &&
            device->vk.WaitForFences(device->handle, 1, &list->first->fence, VK_TRUE,
                                     deadline_ns - UT_MIN(now_ns, deadline_ns)) == VK_TIMEOUT)
            return false;
        destroy(pop(list));
    }
    return true;
}

bool ut_vk_executions_fini(struct ut_vk_executions *executions)
{
    const uint64_t deadline_ns = ut_clock_ns(CLOCK_MONOTONIC) + FINAL_WAIT_NS;
    while (executions->idle.first)
        destroy(pop(&executions->idle));
    const bool read_ended = destroy_when_ended(&executions->read, deadline_ns);
    return destroy_when_ended(&executions->unread, deadline_ns) && read_ended;
}

const struct ut_vk_query_run *ut_vk_part_runs(const struct ut_vk_part *part, size_t *count)
{
    if (part->read_recording) {
        *count = part->recording->result_run_count;
        return part->recording->results;
    }
    *count = part->bracket.count > 0;
    return &part->bracket;
}
