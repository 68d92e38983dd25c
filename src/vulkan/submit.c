/* Wraps vkQueueSubmit and vkQueueSubmit2. */
#include <utrace/cpu.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "vulkan/mistakes.h"
#include "vulkan/plan.h"

/* Room for any structure that may precede VkDeviceGroupSubmitInfo in a chain. */
union chained {
    VkBaseInStructure base;
    uint64_t room[16];
};

#define MAX_CHAINED 8

/* The arguments of vkQueueSubmit or vkQueueSubmit2. One of the two arrays is NULL. */
struct submit {
    uint32_t count;
    const VkSubmitInfo *infos;
    const VkSubmitInfo2 *infos2;
    bool version2;
};

static size_t chained_size(VkStructureType type)
{
    switch (type) {
    case VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO:
        return sizeof(VkTimelineSemaphoreSubmitInfo);
    case VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO:
        return sizeof(VkProtectedSubmitInfo);
    case VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR:
        return sizeof(VkPerformanceQuerySubmitInfoKHR);
#ifdef VK_EXT_frame_boundary
    case VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT:
        return sizeof(VkFrameBoundaryEXT);
#endif
    default:
        return 0;
    }
}

/* VkDeviceGroupSubmitInfo has a mask for each command buffer, and so none for ours. It says nothing
 * on the single GPU that we time, so it is left out, by copying what precedes it to `copies`. False
 * where that is unknown. */
static bool drop_device_masks(const void **chain, union chained copies[MAX_CHAINED])
{
    const VkBaseInStructure *masks =
        ut_vk_find_struct(*chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    if (!masks)
        return true;

    size_t count = 0;
    for (const VkBaseInStructure *link = *chain; link != masks; link = link->pNext) {
        const size_t size = chained_size(link->sType);
        if (size == 0 || count == MAX_CHAINED)
            return false;
        memcpy(&copies[count++], link, size);
    }
    const VkBaseInStructure *rest = masks->pNext;
    while (count--) {
        copies[count].base.pNext = rest;
        rest = &copies[count].base;
    }
    *chain = rest;
    return true;
}

static uint32_t batch_size(const struct submit *submit, uint32_t batch)
{
    return submit->version2 ? submit->infos2[batch].commandBufferInfoCount
                            : submit->infos[batch].commandBufferCount;
}

static VkCommandBuffer handle_at(const struct submit *submit, uint32_t batch, uint32_t index)
{
    return submit->version2 ? submit->infos2[batch].pCommandBufferInfos[index].commandBuffer
                            : submit->infos[batch].pCommandBuffers[index];
}

static bool gather(struct ut_vk_plan *plan, const struct submit *submit)
{
    plan->input_count = 0;
    plan->batch_count = submit->count;
    if (!UT_ARRAY_RESERVE(plan->batches, plan->batch_capacity, submit->count))
        return false;

    for (uint32_t i = 0; i < submit->count; i++) {
        const uint32_t count = batch_size(submit, i);
        plan->batches[i] = (struct ut_vk_batch){
            .first_input = plan->input_count,
            .input_count = count,
            .waits = submit->version2 ? submit->infos2[i].waitSemaphoreInfoCount
                                      : submit->infos[i].waitSemaphoreCount,
        };
        if (!UT_ARRAY_RESERVE(plan->input, plan->input_capacity, plan->input_count + count))
            return false;
        for (uint32_t j = 0; j < count; j++)
            plan->input[plan->input_count++] =
                (struct ut_vk_step){handle_at(submit, i, j), j, NULL};
    }
    return true;
}

static void for_each_attached(struct u_trace_vk_queue *queue, const struct submit *submit,
                              void (*visit)(struct u_trace_vk_queue *, struct ut_vk_commands *))
{
    for (uint32_t i = 0; i < submit->count; i++) {
        for (uint32_t j = 0; j < batch_size(submit, i); j++) {
            struct ut_vk_commands *commands =
                ut_vk_commands_lookup(queue->device, handle_at(submit, i, j));
            if (commands)
                visit(queue, commands);
        }
    }
}

/* For a submit that goes without command buffers of ours, and still writes its timestamps. The host
 * may reset them unless an earlier execution is pending, which takes SIMULTANEOUS_USE. */
static void reset_by_host(struct u_trace_vk_queue *queue, struct ut_vk_commands *commands)
{
    if (commands->state.recording && queue->device->resets_by_host && !commands->state.simultaneous)
        ut_vk_recording_reset(commands->state.recording, NULL);
}

static void drop_events(struct u_trace_vk_queue *queue, struct ut_vk_commands *commands)
{
    ut_vk_note_use(commands);
    ut_vk_drop_events(queue, commands);
}

/* Takes `size` bytes, aligned for anything, from the front of `*room`. */
static void *take_bytes(char **room, size_t size)
{
    void *piece = *room;
    *room += UT_ALIGN(size, sizeof(uint64_t));
    return piece;
}

static const VkSubmitInfo *rewrite(struct u_trace_vk_queue *queue, const VkSubmitInfo *originals)
{
    const struct ut_vk_plan *plan = &queue->plan;
    const size_t copies_size = plan->batch_count * MAX_CHAINED * sizeof(union chained);
    const size_t infos_size = plan->batch_count * sizeof(VkSubmitInfo);
    char *room = ut_bytes_room(&queue->rewritten, copies_size + infos_size + sizeof(uint64_t) +
                                                      plan->output_count * sizeof(VkCommandBuffer));
    if (!room)
        return NULL;
    union chained *copies = take_bytes(&room, copies_size);
    VkSubmitInfo *infos = take_bytes(&room, infos_size);
    VkCommandBuffer *next = take_bytes(&room, 0);

    const struct ut_vk_step *step = plan->output;
    for (size_t i = 0; i < plan->batch_count; i++) {
        infos[i] = originals[i];
        infos[i].pCommandBuffers = next;
        for (uint32_t j = 0; j < plan->batches[i].output_count; j++, step++) {
            if (step->handle)
                *next++ = step->handle;
        }
        infos[i].commandBufferCount = (uint32_t)(next - infos[i].pCommandBuffers);
        if (!drop_device_masks(&infos[i].pNext, copies + i * MAX_CHAINED)) {
            UT_LOG_ONCE("a submit is not traced: it has VkDeviceGroupSubmitInfo behind a structure "
                        "that utrace does not know");
            return NULL;
        }
    }
    return infos;
}

static const VkSubmitInfo2 *rewrite2(struct u_trace_vk_queue *queue, const VkSubmitInfo2 *originals)
{
    const struct ut_vk_plan *plan = &queue->plan;
    const size_t infos_size = plan->batch_count * sizeof(VkSubmitInfo2);
    char *room = ut_bytes_room(&queue->rewritten,
                               infos_size + sizeof(uint64_t) +
                                   plan->output_count * sizeof(VkCommandBufferSubmitInfo));
    if (!room)
        return NULL;
    VkSubmitInfo2 *infos = take_bytes(&room, infos_size);
    VkCommandBufferSubmitInfo *next = take_bytes(&room, 0);

    const struct ut_vk_step *step = plan->output;
    for (size_t i = 0; i < plan->batch_count; i++) {
        infos[i] = originals[i];
        infos[i].pCommandBufferInfos = next;
        for (uint32_t j = 0; j < plan->batches[i].output_count; j++, step++) {
            if (step->source != UT_VK_OWN_COMMANDS)
                *next++ = originals[i].pCommandBufferInfos[step->source];
            else if (step->handle)
                *next++ = (VkCommandBufferSubmitInfo){
                    .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                    .commandBuffer = step->handle,
                };
        }
        infos[i].commandBufferInfoCount = (uint32_t)(next - infos[i].pCommandBufferInfos);
    }
    return infos;
}

/* Of all the calls that a traced submit makes, only this one is the program's. */
static VkResult call_driver(const struct u_trace_vk_queue *queue, const struct submit *submit,
                            VkFence fence)
{
    const struct u_trace_vk_device *device = queue->device;
    ut_vk_set_internal(device, false);
    if (device->set_submission_id)
        device->set_submission_id(queue->plan.submission_id);
    const VkResult result =
        submit->version2
            ? device->vk.QueueSubmit2(queue->handle, submit->count, submit->infos2, fence)
            : device->vk.QueueSubmit(queue->handle, submit->count, submit->infos, fence);
    if (device->set_submission_id)
        device->set_submission_id(0);
    ut_vk_set_internal(device, true);
    return result;
}

static enum ut_vk_status status_after(VkResult result, enum ut_vk_status on_failure)
{
    if (result == VK_SUCCESS)
        return UT_VK_SUBMITTED;
    return result == VK_ERROR_DEVICE_LOST ? UT_VK_LOST : on_failure;
}

static VkResult submit_planned(struct u_trace_vk_queue *queue, struct ut_vk_execution *execution,
                               const struct submit *original, VkFence fence)
{
    struct submit submit = {.count = original->count, .version2 = original->version2};
    if (!execution->failed && submit.version2)
        submit.infos2 = rewrite2(queue, original->infos2);
    else if (!execution->failed)
        submit.infos = rewrite(queue, original->infos);
    if (!submit.infos && !submit.infos2) {
        ut_vk_execution_finish_submit(&queue->executions, execution, UT_VK_REFUSED);
        for_each_attached(queue, original, reset_by_host);
        return call_driver(queue, original, fence);
    }

    const VkResult result = call_driver(queue, &submit, fence ? fence : execution->fence);
    enum ut_vk_status status = status_after(result, UT_VK_REFUSED);
    /* The program may reset its fence at any time, so ours follows in an empty submit. */
    if (status == UT_VK_SUBMITTED && fence)
        status =
            status_after(queue->device->vk.QueueSubmit(queue->handle, 0, NULL, execution->fence),
                         UT_VK_UNFENCED);
    ut_vk_execution_finish_submit(&queue->executions, execution, status);
    return result;
}

static VkResult plan_and_submit(struct u_trace_vk_queue *queue, const struct submit *submit,
                                VkFence fence)
{
    const bool wanted = queue->plan.submission_id != 0;
    ut_vk_executions_reclaim(&queue->executions);
    if (!wanted && atomic_load_explicit(&queue->device->recording_count, memory_order_relaxed) == 0)
        return call_driver(queue, submit, fence);

    struct ut_vk_execution *execution = NULL;
    const bool gathered = gather(&queue->plan, submit);
    const enum ut_vk_plan_result outcome =
        gathered ? ut_vk_plan_submit(queue, &execution) : UT_VK_PLAN_FAILED;
    VkResult result;
    if (outcome == UT_VK_PLAN_READY) {
        result = submit_planned(queue, execution, submit, fence);
    } else {
        if (outcome == UT_VK_PLAN_FAILED) {
            for_each_attached(queue, submit, drop_events);
            for_each_attached(queue, submit, reset_by_host);
        }
        result = call_driver(queue, submit, fence);
    }
    u_trace_context_process(&queue->context, false);
    return result;
}

static VkResult submit_traced(struct u_trace_vk_queue *queue, const struct submit *submit,
                              VkFence fence)
{
    UT_KEEP_ERRNO;
    const struct u_trace_vk_device *device = queue->device;
    const bool wanted = u_trace_should_process(&queue->context);

    /* An engine above the layer has already given the submit its id and its scope. */
    const uint64_t engines_id =
        wanted && device->interposer.submission_id ? device->interposer.submission_id() : 0;
    if (engines_id) {
        queue->plan.submission_id = (uint32_t)engines_id;
        return plan_and_submit(queue, submit, fence);
    }

    queue->plan.submission_id = wanted ? u_trace_next_submission_id() : 0;
    U_TRACE_SCOPE_SUBMIT(submit->version2 ? "vkQueueSubmit2" : "vkQueueSubmit",
                         queue->plan.submission_id);
    ut_vk_set_internal(device, true);
    const VkResult result = plan_and_submit(queue, submit, fence);
    ut_vk_set_internal(device, false);
    return result;
}

VkResult u_trace_vk_submit(struct u_trace_vk_queue *queue, uint32_t count,
                           const VkSubmitInfo *submits, VkFence fence)
{
    return submit_traced(queue, &(struct submit){.count = count, .infos = submits}, fence);
}

VkResult u_trace_vk_submit2(struct u_trace_vk_queue *queue, uint32_t count,
                            const VkSubmitInfo2 *submits, VkFence fence)
{
    return submit_traced(
        queue, &(struct submit){.count = count, .infos2 = submits, .version2 = true}, fence);
}
