/* What the back end knows about a VkDevice. Start reading src/vulkan here.
 *
 * 1. While the program records a command buffer (commands.h), timestamps.c writes timestamps into
 *    queries that the recording owns (recording.h). Its events hold only their numbers (slots.h).
 * 2. At a submit (submit.c), the planner (plan.h) puts command buffers of our own around the
 *    program's. They reset those queries before it, and afterwards copy them into memory that
 *    belongs to this one submit (execution.h), so the program may submit a command buffer again at
 *    once. The planner also clones the events into the context of the queue (queue.h).
 * 3. That context's worker thread waits for our fence and reads the memory (readback.h). */
#pragma once

#include <stdatomic.h>

#include <utrace/gpu.h>

#include "base/map.h"
#include "vulkan/calibration.h"
#include "vulkan/interpose.h"
#include "vulkan/memory.h"
#include "vulkan/queries.h"

enum ut_vk_timing {
    UT_VK_UNTIMED,
    UT_VK_TIMED_BY_HOST, /* its queues write timestamps, but can't reset or copy them */
    UT_VK_TIMED,
};

struct ut_vk_family {
    uint32_t index;
    enum ut_vk_timing timing;
    const char *why_untimed;
    uint32_t timestamp_bits;
    uint32_t queue_count; /* that the device was created with */
};

struct u_trace_vk_device {
    VkDevice handle;
    struct ut_vk_functions vk;
    struct ut_vk_interposer interposer; /* zeroed for an engine */
    /* These are NULL unless this is an engine that runs above the layer. */
    PFN_ut_vk_set_internal_calls set_internal_calls;
    PFN_ut_vk_set_submission_id set_submission_id;
    struct ut_vk_family *families;
    uint32_t family_count;
    double period_ns;
    bool can_suspend;               /* dynamic rendering is enabled */
    bool defers_until_first_action; /* see ut_vk_before_action() */
    bool resets_by_host;            /* hostQueryReset is enabled */
    bool is_lavapipe;
    bool is_tiler;   /* it renders in tiles, so no timestamp is written inside a render pass */
    bool serializes; /* UTRACE_SERIALIZE: the GPU is drained at each timestamp */

    struct ut_vk_calibrator calibrator;
    struct ut_vk_memory memory;
    struct ut_vk_queries queries; /* timestamps */
    struct ut_vk_queries statistics[UT_VK_WORK_COUNT];

    /* Command buffers record into this context, since their queue is not known until the submit. */
    struct u_trace_context recording_context;

    atomic_uint frame;
    atomic_uint recording_count; /* while this is 0 and nothing is traced, submits pass through */

    pthread_mutex_t lock;   /* for what follows, and the command buffers' names */
    struct ut_map commands; /* by VkCommandBuffer */
    struct u_trace_vk_queue *queues;
};

/* Fills in a zeroed device, apart from `recording_context`. `interposer` is NULL for an engine.
 * Returns NULL, or why it failed; the caller then frees `families`. */
const char *ut_vk_device_init(struct u_trace_vk_device *device,
                              const struct u_trace_vk_device_params *params,
                              const struct ut_vk_interposer *interposer);

/* Brackets Vulkan calls that are ours and not the engine's, to hide them from the layer. The
 * brackets do not nest. */
static inline void ut_vk_set_internal(const struct u_trace_vk_device *device, bool on)
{
    if (device->set_internal_calls)
        device->set_internal_calls(on);
}

/* An index that the device lacks gives a family that is not timed. */
const struct ut_vk_family *ut_vk_family(const struct u_trace_vk_device *device, uint32_t index);
