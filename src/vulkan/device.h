/* What the back end knows about a VkDevice.
 *
 * A command buffer (commands.h) writes timestamps into queries that its recording (recording.h)
 * owns, and its events hold only their numbers (slots.h). A submit (submit.c, plan.h) puts command
 * buffers of our own around the program's, to reset those queries and to copy them into memory that
 * belongs to this one execution (execution.h). The queue's thread reads that memory (readback.h).
 */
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
    struct ut_vk_family *families;
    uint32_t family_count;
    double period_ns;
    bool can_suspend;      /* dynamic rendering is enabled */
    bool holds_timestamps; /* until a command buffer's first action */
    bool resets_by_host;   /* hostQueryReset is enabled */
    bool is_lavapipe;

    struct ut_vk_calibrator calibrator;
    struct ut_vk_memory memory;
    struct ut_vk_queries queries;
    struct u_trace_context recorder; /* of every command buffer, whose queue is not known yet */

    atomic_uint frame;
    atomic_uint recording_count; /* while it is 0 and nothing is traced, submits need no look */

    pthread_mutex_t lock;   /* for what follows, and the command buffers' names */
    struct ut_map commands; /* by VkCommandBuffer */
    struct u_trace_vk_queue *queues;
};

/* An index that the device lacks gives a family that is not timed. */
const struct ut_vk_family *ut_vk_family(const struct u_trace_vk_device *device, uint32_t index);
