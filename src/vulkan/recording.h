/* The queries and memory that one recording of a command buffer writes to. It lives until the
 * command buffer has let go of it and its executions have ended.
 *
 * Only the recording thread changes it; once it is submitted or executed, any thread may read it.
 */
#pragma once

#include "vulkan/device.h"

struct ut_vk_copy {
    VkBuffer from, to;
    VkBufferCopy region;
};

/* Consecutive bytes of captured indirect arguments, or of the results of statistics queries. The
 * size is a multiple of 8, which keeps those results aligned. */
struct ut_vk_argument_run {
    VkBuffer buffer; /* null for queries */
    uint32_t offset, size;
    struct ut_vk_query_run queries;
};

struct ut_vk_recording {
    struct u_trace_vk_device *device;
    atomic_uint references;
    bool by_host;    /* the host resets and reads its queries, so it runs only once */
    bool incomplete; /* a timestamp is missing for want of memory, so no event can be trusted */
    uint64_t last_segment; /* the planner's id of the last segment that held it */

    struct ut_vk_block *blocks, *statistics_blocks[UT_VK_WORK_COUNT];
    struct ut_vk_allocation *allocations; /* the first is being filled */
    uint32_t allocation_used;
    struct ut_vk_recording **secondaries;
    size_t secondary_count, secondary_capacity;

    /* These include the secondaries', in the order of execution. */
    struct ut_vk_query_run *results;
    size_t result_run_count, result_run_capacity;
    uint32_t result_count;
    struct ut_vk_argument_run *arguments;
    size_t argument_run_count, argument_run_capacity;
    uint32_t argument_size;
    struct ut_vk_copy *waiting; /* captures that wait for a place where Vulkan allows a copy */
    size_t waiting_count, waiting_capacity;
};

/* Returns a recording with one reference, or NULL when memory runs out. */
struct ut_vk_recording *ut_vk_recording_create(struct u_trace_vk_device *device, bool by_host);
struct ut_vk_recording *ut_vk_recording_ref(struct ut_vk_recording *recording);
void ut_vk_recording_unref(struct ut_vk_recording *recording); /* accepts NULL */

/* Adds a result, and has `commands` write it. Under multiview a timestamp takes `width` queries. */
void ut_vk_recording_stamp(struct ut_vk_recording *recording, VkCommandBuffer commands,
                           VkPipelineStageFlagBits stage, uint32_t width);

/* Adds `size` bytes to the arguments, as a waiting copy. False when memory runs out. */
bool ut_vk_recording_capture(struct ut_vk_recording *recording, VkBuffer from, uint64_t offset,
                             uint32_t size);

/* Claims `count` statistics queries, and adds their results to the arguments. Returns none where
 * there is no room. The caller must have them written. */
struct ut_vk_query_run ut_vk_recording_claim_statistics(struct ut_vk_recording *recording,
                                                        enum ut_vk_work work, uint32_t count);

/* Appends a secondary's results, arguments and waiting copies, and keeps a reference to it. */
void ut_vk_recording_adopt(struct ut_vk_recording *recording, struct ut_vk_recording *secondary);

/* Records the copies, outside any pass. Their barriers stall the queue. */
void ut_vk_recording_copy_waiting(const struct ut_vk_recording *recording,
                                  VkCommandBuffer commands);

/* Has `commands` reset its queries, or the host where that is NULL. */
void ut_vk_recording_reset(const struct ut_vk_recording *recording, VkCommandBuffer commands);

/* Follows a timestamp outside a pass. Once lavapipe has had a framebuffer, it queues timestamps for
 * its rasteriser, which takes them after later work: a dispatch would measure nothing. Any barrier,
 * even one that orders nothing, flushes that queue. Other drivers get no command. */
void ut_vk_flush_timestamps(const struct u_trace_vk_device *device, VkCommandBuffer commands);

/* A barrier that makes all later commands wait for all earlier ones, and flushes no cache. */
void ut_vk_drain(const struct u_trace_vk_device *device, VkCommandBuffer commands);

/* A global memory barrier. */
void ut_vk_barrier(const struct u_trace_vk_device *device, VkCommandBuffer commands,
                   VkPipelineStageFlags from_stages, VkAccessFlags from_access,
                   VkPipelineStageFlags to_stages, VkAccessFlags to_access);
