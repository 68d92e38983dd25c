/* What the layer needs beyond <utrace/vulkan.h>, as it traces a program that it does not know.
 * The rules for threads are the same as there, and every `ut` comes from u_trace_vk_attach().
 *
 * Tracepoints are safe anywhere. Where Vulkan forbids a timestamp, an end_of_pipe event takes the
 * time of the timestamp before it, and any other that of the next one. On a GPU that renders in
 * tiles, ranges inside a render pass are left out (gpu/pass_labels.h). Where a whole recording
 * cannot hold timestamps, its trace is disabled and a primary is timed from outside, by `enclose`.
 */
#pragma once

#include <utrace/vulkan.h>

#include "base/macros.h"

/* An engine's back end may run above the layer, and in another copy of the library. It finds these
 * two functions of the layer's with vkGetDeviceProcAddr. Both affect the calling thread only. */

/* While it is on, Vulkan calls are the back end's own, and the layer must not trace them. */
#define UT_VK_INTERNAL_CALLS_NAME "vkSetInternalCallsUTRACE"
typedef void(VKAPI_PTR *PFN_ut_vk_set_internal_calls)(VkBool32 on);

/* While it is not 0, a submit already has this id and a CPU scope. */
#define UT_VK_SUBMISSION_ID_NAME "vkSetSubmissionIdUTRACE"
typedef void(VKAPI_PTR *PFN_ut_vk_set_submission_id)(uint64_t id);
UT_BEGIN_SHARED

struct ut_vk_interposer {
    PFN_vkGetDeviceProcAddr get_device_proc_addr; /* the next layer's */

    /* The loader's pfnSetDeviceLoaderData, for the back end's own command buffers. */
    VkResult(VKAPI_PTR *set_loader_data)(VkDevice device, void *object);

    /* Called inside a submit, for each primary whose trace was disabled or that was recorded while
     * nothing was traced. Tracepoints on `ut`, with a NULL `cs`, take the time at which the command
     * buffer starts or, with end_of_pipe, ends. `owner` is from ut_vk_set_owner(). May be NULL. */
    void (*enclose)(struct u_trace *ut, void *owner);

    /* Returns the id that an engine has given the calling thread's submit, or 0. May be NULL. */
    uint64_t (*submission_id)(void);

    /* Returns the process's frame number, to be used instead of the device's own. May be NULL. */
    uint32_t (*frame)(void);

    bool counts_mesh_shaders; /* the feature meshShaderQueries is on */

    /* The device belongs to the driver of another traced API, so its queues have that level. */
    bool is_beneath_other_api;
};

/* u_trace_vk_device_create(), for a caller that reports every action with ut_vk_before_action(). */
struct u_trace_vk_device *ut_vk_device_create(const struct u_trace_vk_device_params *params,
                                              const struct ut_vk_interposer *interposer);

void ut_vk_set_owner(struct u_trace *ut, void *owner);

/* The debug names for hang reports and the track. `name` is copied, and may be NULL. */
void ut_vk_name_commands(struct u_trace *ut, const char *name);
void ut_vk_name_queue(struct u_trace_vk_queue *queue, const char *name);

/* Releases the recording when a command buffer is reset. This is optional, and only saves memory.
 */
void ut_vk_reset(struct u_trace *ut);

/* A command buffer may start by resuming a pass, so its timestamps are held back until this call.
 * Make it before every action or synchronisation command outside a pass, traced or not, and before
 * beginning a pass that does not resume. Cheap, and harmless anywhere else but before a resume. */
void ut_vk_before_action(struct u_trace *ut);

/* Call between the start of a command's range, if it has one, and the command, unless that is a
 * barrier. On lavapipe, the timestamps before it would otherwise be late. */
void ut_vk_work_follows(struct u_trace *ut);

/* Call before vkCmdEndRendering: it is the last chance to time a pass that suspends. */
void ut_vk_before_leaving_pass(struct u_trace *ut);

/* No timestamp is written between these. Pause before per-tile execution begins, and unpause after
 * it ends; pause before the end of a performance query that spans the command buffer. */
void ut_vk_pause(struct u_trace *ut);
void ut_vk_unpause(struct u_trace *ut);

/* Vulkan allows different pipeline statistics for each of these. */
enum ut_vk_work {
    UT_VK_DRAWS,
    UT_VK_MESH_DRAWS,
    UT_VK_DISPATCHES,
    UT_VK_WORK_COUNT,
};

/* Has a pipeline statistics query count the work that follows, for the pass or dispatch that ends
 * next. False where that can't be done. It needs the feature pipelineStatisticsQuery, and no such
 * query of the program's may be active until ut_vk_stop_counting(). */
bool ut_vk_count_work(struct u_trace *ut, enum ut_vk_work work);

/* Ends that query, if there is one. It must end in the subpass in which it began. */
void ut_vk_stop_counting(struct u_trace *ut);

/* As ut_statistics_end_range(). */
void ut_vk_attach_statistics(struct u_trace *ut, uint32_t set);

/* For events between submits, such as queue labels, with a NULL `cs`. With end_of_pipe they take
 * the time at which the last traced work ended, and otherwise that at which the next starts. */
struct u_trace *ut_vk_queue_trace(struct u_trace_vk_queue *queue);

/* The number of the frame that is being built, from 0. Thread safe. */
uint32_t ut_vk_frame(const struct u_trace_vk_device *device);

UT_END_SHARED
