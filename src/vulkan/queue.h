/* A VkQueue: its track, and what is in flight on it. */
#pragma once

#include "vulkan/execution.h"
#include "vulkan/readback.h"
#include "vulkan/submission.h"

struct u_trace_vk_queue {
    struct u_trace_vk_queue *next;
    struct u_trace_vk_device *device;
    VkQueue handle;
    const struct ut_vk_family *family;
    struct u_trace_context context;
    struct ut_vk_reader reader; /* for the context's thread; the rest is the submitting thread's */

    struct u_trace events;                /* those of the next flush */
    bool awaits_work;                     /* one of them takes its time from the next submit */
    const struct ut_vk_rebase *enclosing; /* set while the interposer's `enclose` runs */

    struct ut_vk_executions executions;
    struct ut_vk_plan plan;
    struct ut_bytes rewritten; /* the submit infos that the driver gets */
};

/* Retires what it can, and frees the queue. Returns false where a hung GPU or a stuck worker may
 * still use the device, which must then not be freed. */
bool ut_vk_queue_destroy(struct u_trace_vk_queue *queue);
