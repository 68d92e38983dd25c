/* Notes the commands that take time or read it. The driver still does the work, but never sees a
 * timestamp: a copy of query results becomes a copy from a buffer that the model fills in. */
#include "layer.h"
#include "settings.h"

enum {
    RESULTS_SIZE = 16 << 20
};

struct recording {
    struct command_list list;
    bool in_pass, suspends;
    uint32_t view_mask; /* known for dynamic rendering only */
};

static struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *data;
    _Atomic size_t used;
} results;

void commands_init(VkDevice device)
{
    const VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = RESULTS_SIZE,
                                       .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT};
    const VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                         .allocationSize = RESULTS_SIZE};
    results.used = 0;
    if (next.CreateBuffer(device, &buffer, NULL, &results.buffer) ||
        next.AllocateMemory(device, &memory, NULL, &results.memory) ||
        next.BindBufferMemory(device, results.buffer, results.memory, 0) ||
        next.MapMemory(device, results.memory, 0, VK_WHOLE_SIZE, 0, &results.data))
        abort();
}

void commands_fini(VkDevice device)
{
    next.DestroyBuffer(device, results.buffer, NULL);
    next.FreeMemory(device, results.memory, NULL);
}

static struct recording *recording_of(VkCommandBuffer handle)
{
    return *object_data((uintptr_t)handle);
}

static void add(VkCommandBuffer handle, struct command command)
{
    list_append(&recording_of(handle)->list, &command, 1);
}

static void add_work(VkCommandBuffer handle, uint64_t cost_ns)
{
    add(handle, (struct command){WORK, .cost_ns = cost_ns});
}

void commands_append_to(struct command_list *submit, VkCommandBuffer handle)
{
    const struct command_list *list = &recording_of(handle)->list;
    list_append(submit, list->commands, list->count);
    list_append(submit, &(struct command){.kind = END_OF_COMMANDS}, 1);
}

static VkResult VKAPI_CALL BeginCommandBuffer(VkCommandBuffer handle,
                                              const VkCommandBufferBeginInfo *info)
{
    count.commands++;
    /* The driver may reuse any object's handle, so what was kept for it is not ours to free. */
    struct recording *recording = calloc(1, sizeof(*recording));
    if (!recording)
        abort();
    recording->in_pass = info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    *object_data((uintptr_t)handle) = recording;
    return next.BeginCommandBuffer(handle, info);
}

static void VKAPI_CALL CmdExecuteCommands(VkCommandBuffer handle, uint32_t n,
                                          const VkCommandBuffer *secondaries)
{
    for (uint32_t i = 0; i < n; i++) {
        const struct command_list *list = &recording_of(secondaries[i])->list;
        list_append(&recording_of(handle)->list, list->commands, list->count);
    }
    next.CmdExecuteCommands(handle, n, secondaries);
}

static void VKAPI_CALL CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    add_work(handle, (uint64_t)setting("FAKE_GROUPS", (double)x * y * z) * GROUP_NS);
    next.CmdDispatch(handle, x, y, z);
}

static void VKAPI_CALL CmdDraw(VkCommandBuffer handle, uint32_t vertices, uint32_t instances,
                               uint32_t first, uint32_t first_instance)
{
    add_work(handle, (uint64_t)vertices * instances * VERTEX_NS);
    next.CmdDraw(handle, vertices, instances, first, first_instance);
}

static void VKAPI_CALL CmdDrawIndexed(VkCommandBuffer handle, uint32_t indices, uint32_t instances,
                                      uint32_t first, int32_t offset, uint32_t first_instance)
{
    add_work(handle, (uint64_t)indices * instances * VERTEX_NS);
    next.CmdDrawIndexed(handle, indices, instances, first, offset, first_instance);
}

static void VKAPI_CALL CmdFillBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset,
                                     VkDeviceSize size, uint32_t data)
{
    add_work(handle, size == VK_WHOLE_SIZE ? OTHER_WORK_NS : size / FILLED_BYTES_PER_NS);
    next.CmdFillBuffer(handle, buffer, offset, size, data);
}

static void VKAPI_CALL CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer buffer,
                                           VkDeviceSize offset)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdDispatchIndirect(handle, buffer, offset);
}

static void VKAPI_CALL CmdDrawIndirect(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset,
                                       uint32_t n, uint32_t stride)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdDrawIndirect(handle, buffer, offset, n, stride);
}

static void VKAPI_CALL CmdDrawIndexedIndirect(VkCommandBuffer handle, VkBuffer buffer,
                                              VkDeviceSize offset, uint32_t n, uint32_t stride)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdDrawIndexedIndirect(handle, buffer, offset, n, stride);
}

static void VKAPI_CALL CmdCopyBuffer(VkCommandBuffer handle, VkBuffer from, VkBuffer to, uint32_t n,
                                     const VkBufferCopy *regions)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdCopyBuffer(handle, from, to, n, regions);
}

static void VKAPI_CALL CmdCopyImage(VkCommandBuffer handle, VkImage from, VkImageLayout from_layout,
                                    VkImage to, VkImageLayout to_layout, uint32_t n,
                                    const VkImageCopy *regions)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdCopyImage(handle, from, from_layout, to, to_layout, n, regions);
}

static void VKAPI_CALL CmdBlitImage(VkCommandBuffer handle, VkImage from, VkImageLayout from_layout,
                                    VkImage to, VkImageLayout to_layout, uint32_t n,
                                    const VkImageBlit *regions, VkFilter filter)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdBlitImage(handle, from, from_layout, to, to_layout, n, regions, filter);
}

static void VKAPI_CALL CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer from, VkImage to,
                                            VkImageLayout layout, uint32_t n,
                                            const VkBufferImageCopy *regions)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdCopyBufferToImage(handle, from, to, layout, n, regions);
}

static void VKAPI_CALL CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage from,
                                            VkImageLayout layout, VkBuffer to, uint32_t n,
                                            const VkBufferImageCopy *regions)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdCopyImageToBuffer(handle, from, layout, to, n, regions);
}

static void VKAPI_CALL CmdClearColorImage(VkCommandBuffer handle, VkImage image,
                                          VkImageLayout layout, const VkClearColorValue *color,
                                          uint32_t n, const VkImageSubresourceRange *ranges)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdClearColorImage(handle, image, layout, color, n, ranges);
}

static void VKAPI_CALL CmdClearAttachments(VkCommandBuffer handle, uint32_t n,
                                           const VkClearAttachment *attachments,
                                           uint32_t rect_count, const VkClearRect *rects)
{
    add_work(handle, OTHER_WORK_NS);
    next.CmdClearAttachments(handle, n, attachments, rect_count, rects);
}

static void begin_pass(VkCommandBuffer handle, VkRect2D area, VkRenderingFlags flags,
                       uint32_t view_mask)
{
    struct recording *recording = recording_of(handle);
    recording->in_pass = true;
    recording->suspends = flags & VK_RENDERING_SUSPENDING_BIT;
    recording->view_mask = view_mask;
    const uint64_t pixels = (uint64_t)area.extent.width * area.extent.height;
    if (!(flags & VK_RENDERING_RESUMING_BIT))
        add(handle, (struct command){BEGIN_PASS, .cost_ns = pixels * PIXEL_NS});
}

static void end_pass(VkCommandBuffer handle)
{
    struct recording *recording = recording_of(handle);
    recording->in_pass = false;
    recording->view_mask = 0;
    if (!recording->suspends)
        add(handle, (struct command){.kind = END_PASS});
}

static void VKAPI_CALL CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                          VkSubpassContents contents)
{
    begin_pass(handle, info->renderArea, 0, 0);
    next.CmdBeginRenderPass(handle, info, contents);
}

static void VKAPI_CALL CmdBeginRenderPass2(VkCommandBuffer handle,
                                           const VkRenderPassBeginInfo *info,
                                           const VkSubpassBeginInfo *subpass)
{
    begin_pass(handle, info->renderArea, 0, 0);
    next.CmdBeginRenderPass2(handle, info, subpass);
}

static void VKAPI_CALL CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    begin_pass(handle, info->renderArea, info->flags, info->viewMask);
    next.CmdBeginRendering(handle, info);
}

static void VKAPI_CALL CmdEndRenderPass(VkCommandBuffer handle)
{
    end_pass(handle);
    next.CmdEndRenderPass(handle);
}

static void VKAPI_CALL CmdEndRenderPass2(VkCommandBuffer handle, const VkSubpassEndInfo *info)
{
    end_pass(handle);
    next.CmdEndRenderPass2(handle, info);
}

static void VKAPI_CALL CmdEndRendering(VkCommandBuffer handle)
{
    end_pass(handle);
    next.CmdEndRendering(handle);
}

/* A barrier from the top of the pipe, or to its bottom, holds nothing back. */
static void add_barrier(VkCommandBuffer handle, VkPipelineStageFlags2 from,
                        VkPipelineStageFlags2 to)
{
    if (!(from & ~VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT) ||
        !(to & ~VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT))
        return;
    count.barriers++;
    add(handle, (struct command){.kind = BARRIER});
}

static void VKAPI_CALL CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags from,
                                          VkPipelineStageFlags to, VkDependencyFlags flags,
                                          uint32_t memory_count, const VkMemoryBarrier *memory,
                                          uint32_t buffer_count,
                                          const VkBufferMemoryBarrier *buffers,
                                          uint32_t image_count, const VkImageMemoryBarrier *images)
{
    add_barrier(handle, from, to);
    next.CmdPipelineBarrier(handle, from, to, flags, memory_count, memory, buffer_count, buffers,
                            image_count, images);
}

static void VKAPI_CALL CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info)
{
    VkPipelineStageFlags2 from = 0, to = 0;
#define GATHER(kind, array)                            \
    for (uint32_t i = 0; i < info->kind##Count; i++) { \
        from |= info->array[i].srcStageMask;           \
        to |= info->array[i].dstStageMask;             \
    }
    GATHER(memoryBarrier, pMemoryBarriers)
    GATHER(bufferMemoryBarrier, pBufferMemoryBarriers)
    GATHER(imageMemoryBarrier, pImageMemoryBarriers)
    add_barrier(handle, from, to);
    next.CmdPipelineBarrier2(handle, info);
}

static void VKAPI_CALL CmdWriteTimestamp2(VkCommandBuffer handle, VkPipelineStageFlags2 stage,
                                          VkQueryPool pool, uint32_t query)
{
    const struct recording *recording = recording_of(handle);
    struct query *queries = *object_data((uint64_t)pool);
    count.timestamps++;
    count.timestamps_in_passes += recording->in_pass;
    add(handle, (struct command){TIMESTAMP, .queries = queries + query,
                                 .query_count = (uint32_t)__builtin_popcount(recording->view_mask),
                                 .top_of_pipe = stage == VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT});
}

static void VKAPI_CALL CmdWriteTimestamp(VkCommandBuffer handle, VkPipelineStageFlagBits stage,
                                         VkQueryPool pool, uint32_t query)
{
    CmdWriteTimestamp2(handle, stage, pool, query);
}

static void VKAPI_CALL CmdResetQueryPool(VkCommandBuffer handle, VkQueryPool pool, uint32_t first,
                                         uint32_t n)
{
    struct query *queries = *object_data((uint64_t)pool);
    count.resets++;
    if (queries)
        add(handle, (struct command){RESET_QUERIES, .queries = queries + first, .query_count = n});
    next.CmdResetQueryPool(handle, pool, first, n);
}

static void VKAPI_CALL CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool,
                                               uint32_t first, uint32_t n, VkBuffer buffer,
                                               VkDeviceSize offset, VkDeviceSize stride,
                                               VkQueryResultFlags flags)
{
    struct query *queries = *object_data((uint64_t)pool);
    count.copies++;
    if (!queries) {
        next.CmdCopyQueryPoolResults(handle, pool, first, n, buffer, offset, stride, flags);
        return;
    }
    const size_t size = query_result_size(flags), at = (results.used += n * size) - n * size;
    if (at + n * size > RESULTS_SIZE)
        abort();
    add(handle, (struct command){COPY_QUERIES, .queries = queries + first, .query_count = n,
                                 .results = (char *)results.data + at, .flags = flags});
    for (uint32_t i = 0; i < n; i++)
        next.CmdCopyBuffer(handle, results.buffer, buffer, 1,
                           &(VkBufferCopy){at + i * size, offset + i * stride, size});
}

PFN_vkVoidFunction commands_hook(const char *wanted)
{
    COMMAND_HOOKS(OFFER)
    return NULL;
}
