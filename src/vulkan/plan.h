/* Decides what to put around the command buffers of one submit, and hands its events to the queue's
 * context. It does both before the driver sees the submit, since from then on another thread may
 * find a command buffer finished and record it again. */
#pragma once

#include "vulkan/queue.h"

enum ut_vk_plan_result {
    UT_VK_PLAN_UNCHANGED, /* there is nothing to add */
    UT_VK_PLAN_READY,
    UT_VK_PLAN_FAILED, /* memory ran out, and the caller must drop the events */
};

/* The caller fills in the batches and the input's handles. With UT_VK_PLAN_READY, this
 * fills in the output, and an execution to pass to ut_vk_execution_finish_submit(). */
enum ut_vk_plan_result ut_vk_plan_submit(struct u_trace_vk_queue *queue,
                                         struct ut_vk_execution **execution);

/* Counts the events of one run of a command buffer as dropped. */
void ut_vk_drop_events(struct u_trace_vk_queue *queue, struct ut_vk_commands *commands);
