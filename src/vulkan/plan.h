/* Decides what to put around the command buffers of one submit, and hands its events to the queue's
 * context. It does both before the driver sees the submit, since from then on another thread may
 * find a command buffer finished and record it again. */
#pragma once

#include "vulkan/commands.h"
#include "vulkan/execution.h"

#define UT_VK_OURS UINT32_MAX

struct ut_vk_step {
    VkCommandBuffer handle;
    uint32_t source;                 /* its index in the program's batch, or UT_VK_OURS */
    struct ut_vk_commands *commands; /* where it is attached */
};

/* One VkSubmitInfo. */
struct ut_vk_batch {
    size_t first_input;
    uint32_t input_count, output_count;
    bool waits; /* on a semaphore */
};

/* Its arrays are kept from one submit to the next. Zeroed means empty. */
struct ut_vk_plan {
    struct ut_vk_batch *batches;
    size_t batch_count, batch_capacity;
    struct ut_vk_step *input, *output; /* of all batches, in order */
    size_t input_count, input_capacity, output_count, output_capacity;
    uint32_t submission_id;
};

enum ut_vk_verdict {
    UT_VK_GOES_AS_IT_IS,
    UT_VK_GOES_AS_PLANNED,
    UT_VK_CANNOT_PLAN, /* for want of memory; its events are still the caller's to drop */
};

/* The caller fills in the batches and the input's handles. Where the submit goes as planned, this
 * fills in the output, and an execution that the caller must settle. */
enum ut_vk_verdict ut_vk_plan_submit(struct u_trace_vk_queue *queue,
                                     struct ut_vk_execution **execution);

/* Counts one execution's events as dropped. */
void ut_vk_drop_events(struct u_trace_vk_queue *queue, struct ut_vk_commands *commands);

void ut_vk_plan_fini(struct ut_vk_plan *plan);
