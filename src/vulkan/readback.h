/* Gets a segment's results from the GPU to the queue's worker. */
#pragma once

#include "base/bytes.h"
#include "vulkan/counter.h"
#include "vulkan/execution.h"
#include "vulkan/slots.h"

/* For the queue's worker alone. Zeroed is safe to finish. */
struct ut_vk_reader {
    struct u_trace_vk_device *device;
    bool by_host;

    /* Set by the thread that destroys the queue while the worker is stuck in the driver. The
     * program may then destroy the VkDevice, so the worker must not call it again, or read its
     * memory. */
    atomic_bool abandoned;

    struct ut_vk_counter counter;
    uint64_t last_ns;    /* the latest GPU time of the last segment that was read */
    bool last_ns_is_old; /* it is not yet from `segment` */

    const struct ut_vk_segment *segment; /* the one that was last asked about */
    const uint64_t *results;             /* its results, by their numbers; NULL while unknown */
    bool copied;                         /* all are in memory, though the fence has not signalled */
    struct ut_bytes partial;             /* `results` while it has not finished */
    char arguments[UT_VK_MAX_INDIRECT_SIZE]; /* what get_data last returned */

    char dropped; /* its address is the flush data of a batch that is only to be counted */
};

/* Also fills in the callbacks of `params` that run on the queue's worker, and its pctx. A batch's
 * flush data is a segment, `dropped`, or NULL for events from between submits. */
void ut_vk_reader_init(struct ut_vk_reader *reader, struct u_trace_vk_device *device,
                       const struct ut_vk_family *family, struct u_trace_context_params *params);
void ut_vk_reader_fini(struct ut_vk_reader *reader);

/* On the submitting thread: a command buffer that copies the segment's queries and arguments to its
 * execution's memory, or NULL. */
VkCommandBuffer ut_vk_record_readback(const struct ut_vk_segment *segment);
