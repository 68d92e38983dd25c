/* What the back end adds to one submit: command buffers, a fence and memory for the results.
 *
 * The submitting thread fills it, and takes it back once the GPU and the queue's worker have both
 * done with it. In between, the queue's worker only reads it, except where a field says so. */
#pragma once

#include "vulkan/recording.h"

/* One of the program's primary command buffers in a submit. One that comes twice has two parts. */
struct ut_vk_part {
    struct ut_vk_recording *recording; /* a reference, or NULL */
    struct ut_vk_query_run bracket;    /* our own timestamps around it, if it holds none */
    bool read_recording, read_arguments;
    uint32_t first_result, first_word;
};

/* The parts between one reset and one copy of their queries. Its events are flushed as one batch,
 * with the segment as the flush data. */
struct ut_vk_segment {
    struct ut_vk_execution *execution;
    uint32_t first_part, end_part;
    uint32_t first_result, end_result;
};

enum ut_vk_status {
    UT_VK_PLANNED,
    UT_VK_SUBMITTED,
    UT_VK_REFUSED,  /* it never reached the GPU */
    UT_VK_UNFENCED, /* it reached the GPU but its fence did not, so its end can't be seen */
    UT_VK_LOST,
};

struct ut_vk_execution {
    struct ut_vk_execution *next;
    struct u_trace_vk_device *device;
    VkFence fence;
    VkCommandPool pool;
    VkCommandBuffer *buffers;
    size_t buffer_count, buffer_capacity, buffers_used;
    bool failed; /* one of the command buffers could not be recorded */

    struct ut_vk_part *parts;
    size_t part_count, part_capacity;
    struct ut_vk_segment *segments; /* room for all is made first, as batches point to them */
    size_t segment_count, segment_capacity;
    struct ut_vk_block *brackets;

    /* Zeroed 64-bit results, then the words of indirect arguments. NULL where nothing is read. */
    struct ut_vk_allocation *allocation;
    uint32_t result_capacity, word_capacity;

    pthread_t submitter;
    uint64_t planned_ns; /* CLOCK_MONOTONIC */
    _Atomic enum ut_vk_status status;
    atomic_uint readers; /* segments that the queue's worker has not let go of */
    bool fence_seen;     /* the queue's worker's, until `readers` is 0 */
};

struct ut_vk_execution_list {
    struct ut_vk_execution *first, *last;
    size_t count;
};

/* A queue's executions, for the submitting thread alone. Zeroed means empty. */
struct ut_vk_executions {
    /* Those in `read` have results for the worker. Those in `unread` only reset queries, and have a
     * list of their own so that a stalled worker does not delay their reuse. */
    struct ut_vk_execution_list read, unread, idle;
};

/* Returns an empty execution, reused or new, or NULL on failure. */
struct ut_vk_execution *ut_vk_execution_take(struct ut_vk_executions *executions,
                                             struct u_trace_vk_device *device, uint32_t family);

/* Allocates memory for the results. False on failure, or where too many executions are unread. */
bool ut_vk_execution_reserve(struct ut_vk_execution *execution,
                             const struct ut_vk_executions *executions, uint64_t result_count,
                             uint64_t word_count);

/* Begins and ends a command buffer. After a failure they set `failed`, and the first gives NULL. */
VkCommandBuffer ut_vk_execution_begin_commands(struct ut_vk_execution *execution);
void ut_vk_execution_end_commands(struct ut_vk_execution *execution, VkCommandBuffer commands);

/* Tells the worker how the submit went, and keeps the execution in a list until it has ended. */
void ut_vk_execution_finish_submit(struct ut_vk_executions *executions,
                                   struct ut_vk_execution *execution, enum ut_vk_status status);

/* Makes the executions that have ended ready for reuse. Never waits. */
void ut_vk_executions_reclaim(struct ut_vk_executions *executions);

/* Call once the worker has ended. Waits a bounded time for the GPU, and destroys the executions.
 * Returns false if the GPU still uses some, which are then leaked. */
bool ut_vk_executions_fini(struct ut_vk_executions *executions);

/* The runs of queries that hold a part's results. */
const struct ut_vk_query_run *ut_vk_part_runs(const struct ut_vk_part *part, size_t *count);
