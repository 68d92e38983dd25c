/* Your own GPU ranges on a VkCommandBuffer. U_TRACE_VK_SCOPE, below, needs nothing else. Generated
 * tracepoints need the rest of this header:
 *
 *     device = u_trace_vk_device_create(&params);
 *     queue = u_trace_vk_queue_create(device, vk_queue, family, "graphics");
 *     ut = u_trace_vk_attach(device, commands, family, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
 *
 *     vkBeginCommandBuffer(commands, &begin_info);
 *     u_trace_vk_begin(ut, &begin_info);
 *     trace_start_shadows(ut, commands, ...);
 *     ...
 *     trace_end_shadows(ut, commands);
 *     u_trace_vk_end(ut);
 *     vkEndCommandBuffer(commands);
 *
 *     u_trace_vk_submit(queue, 1, &submit_info, fence);    as often as you like
 *     u_trace_vk_end_frame(queue);
 *
 * While nothing is being traced, no GPU command is added. Only u_trace_vk_device_destroy() waits
 * for the GPU. A call that takes a command buffer's trace, or a queue, needs the same external
 * synchronisation as the Vulkan object. The library does not link the Vulkan loader.
 *
 * An indirect argument's address is {.bo = &vk_buffer, .offset = bytes}. `bo` points to a VkBuffer
 * with TRANSFER_SRC usage, is read during the tracepoint only, and may be NULL, which gives zeros.
 * The argument's size is a multiple of 4. */
#ifndef UTRACE_VULKAN_H
#define UTRACE_VULKAN_H

#include <stdbool.h>
#include <stdint.h>
#include <vulkan/vulkan_core.h>

#include "api.h"
#include "cpu.h"
#include "vulkan_inline.h"

/* (commands, format, ...): times the commands that are recorded until the block ends, or until
 * vkEndCommandBuffer if that comes first. It is one declaration, and `format` is as for
 * U_TRACE_SCOPE.
 *
 * It makes a CPU scope for the recording and, under utrace's layer, a GPU range for each submit of
 * the command buffer. The two share the argument recording_id. While nothing records, it evaluates
 * no argument. It never fails, and needs the synchronisation of any vkCmd call, also at its end.
 * U_TRACE_DISABLE compiles it to nothing. */
#define U_TRACE_VK_SCOPE(commands, ...) \
    U_TRACE_VK_DECLARE_(U_TRACE_VK_OPEN_(U_TRACE_VK_BLOCK_, commands, __VA_ARGS__))

/* The same with up to 31 items of <utrace/args.h>, in parentheses. A role is the GPU range's. */
#define U_TRACE_VK_SCOPE_WITH(commands, list, ...) \
    U_TRACE_VK_DECLARE_(U_TRACE_VK_OPEN_WITH_(U_TRACE_VK_BLOCK_, commands, list, __VA_ARGS__))

/* A range that does not follow a block. END closes the command buffer's innermost BEGIN, on any
 * thread. On the CPU, an instant marks the BEGIN. */
#define U_TRACE_VK_BEGIN(commands, ...) \
    ((void)U_TRACE_WITH_VARIABLE_(0u, U_TRACE_VK_OPEN_(0u, commands, __VA_ARGS__)))
#define U_TRACE_VK_BEGIN_WITH(commands, list, ...) \
    ((void)U_TRACE_WITH_VARIABLE_(0u, U_TRACE_VK_OPEN_WITH_(0u, commands, list, __VA_ARGS__)))
#define U_TRACE_VK_END(commands) (U_TRACE_VK_HAS_LAYER_() ? U_TRACE_VK_END_(commands) : (void)0)

U_TRACE_BEGIN_DECLS

struct u_trace;
struct u_trace_vk_device;
struct u_trace_vk_queue;

struct u_trace_vk_device_params {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    /* What `device` was created with. With VK_KHR_ or VK_EXT_calibrated_timestamps, GPU work has
     * an exact place on the CPU's clock, not an estimated one. Transfer-only and video queues are
     * timed only with the feature hostQueryReset. */
    const VkDeviceCreateInfo *create_info;
};

/* Keeps no pointer into `params`. Returns NULL, after saying why, on failure. */
U_TRACE_API struct u_trace_vk_device *
u_trace_vk_device_create(const struct u_trace_vk_device_params *params);

/* Call before vkDestroyDevice, when no other thread uses the device. Writes out finished work,
 * waiting a bounded time for the rest, and frees the device's queues and traces. Accepts NULL. */
U_TRACE_API void u_trace_vk_device_destroy(struct u_trace_vk_device *device);

/* Gives a queue its track; call it once for each. `name` is copied. The device owns the result.
 * Thread safe. Returns NULL for a NULL device, or when memory runs out. */
U_TRACE_API struct u_trace_vk_queue *u_trace_vk_queue_create(struct u_trace_vk_device *device,
                                                             VkQueue queue, uint32_t family,
                                                             const char *name);

/* Returns the trace to pass to tracepoints, with `commands` as their `cs`, for as long as the
 * command buffer lives. `family` is its pool's. Protected command buffers must not be attached.
 * Thread safe. Never NULL: on failure, or for a NULL device, the trace records nothing. */
U_TRACE_API struct u_trace *u_trace_vk_attach(struct u_trace_vk_device *device,
                                              VkCommandBuffer commands, uint32_t family,
                                              VkCommandBufferLevel level);

/* Call before the command buffer or its pool is freed. Results not yet read are kept. Accepts NULL.
 */
U_TRACE_API void u_trace_vk_detach(struct u_trace *ut);

/* Call after every vkBeginCommandBuffer: it discards the earlier recording, whose timestamps the
 * GPU would otherwise wait for in vain. */
U_TRACE_API void u_trace_vk_begin(struct u_trace *ut, const VkCommandBufferBeginInfo *info);

/* Call before vkEndCommandBuffer. */
U_TRACE_API void u_trace_vk_end(struct u_trace *ut);

/* A subpass, or a dynamic render pass instance. */
struct u_trace_vk_pass {
    uint32_t view_mask;
    /* VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS is written as
     * VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT. */
    VkRenderingFlags flags;
};

/* Call after vkCmdBeginRenderPass, vkCmdNextSubpass and vkCmdBeginRendering, and after
 * u_trace_vk_begin() for a secondary that continues a multiview VkRenderPass. A command buffer that
 * starts by resuming a pass must have no tracepoint before this call. */
U_TRACE_API void u_trace_vk_enter_pass(struct u_trace *ut, const struct u_trace_vk_pass *pass);

/* Call after vkCmdEndRenderPass and vkCmdEndRendering. */
U_TRACE_API void u_trace_vk_leave_pass(struct u_trace *ut);

/* Calls vkCmdExecuteCommands, and adds the secondaries' events to the trace of `commands`.
 * Every secondary that holds tracepoints must be executed through this. `device` is not NULL. */
U_TRACE_API void u_trace_vk_execute(struct u_trace_vk_device *device, VkCommandBuffer commands,
                                    uint32_t count, const VkCommandBuffer *secondaries);

/* Call vkQueueSubmit and vkQueueSubmit2, with what timing needs added, and return their results.
 * Every command buffer that holds tracepoints must be submitted through these. `queue` is not NULL.
 */
U_TRACE_API VkResult u_trace_vk_submit(struct u_trace_vk_queue *queue, uint32_t count,
                                       const VkSubmitInfo *submits, VkFence fence);
U_TRACE_API VkResult u_trace_vk_submit2(struct u_trace_vk_queue *queue, uint32_t count,
                                        const VkSubmitInfo2 *submits, VkFence fence);

/* Ends the frame for all the device's queues. Call it on the one that presents. Accepts NULL. */
U_TRACE_API void u_trace_vk_end_frame(struct u_trace_vk_queue *queue);

U_TRACE_END_DECLS

#endif
