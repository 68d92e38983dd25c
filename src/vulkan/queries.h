/* Recycled query pools of one type. Thread safe. */
#pragma once

#include <pthread.h>

#include "vulkan/functions.h"

#define UT_VK_BLOCK_CLASSES 4

/* A query pool, handed out from its start. */
struct ut_vk_block {
    struct ut_vk_block *next; /* its holder may use this for a list */
    VkQueryPool pool;
    uint32_t size, used;
};

/* Consecutive queries whose results are wanted. */
struct ut_vk_query_run {
    VkQueryPool pool;
    uint32_t first, count;
};

struct ut_vk_queries {
    const struct ut_vk_functions *vk;
    VkDevice device;
    VkQueryPipelineStatisticFlags statistics; /* 0 for timestamps */

    pthread_mutex_t lock;
    struct ut_vk_block *unused[UT_VK_BLOCK_CLASSES];
    size_t allocated; /* queries in all blocks */
};

void ut_vk_queries_init(struct ut_vk_queries *queries, const struct ut_vk_functions *vk,
                        VkDevice device, VkQueryPipelineStatisticFlags statistics);

/* The bytes that one query's result takes, with 64-bit values. */
static inline uint32_t ut_vk_result_size(const struct ut_vk_queries *queries)
{
    return (uint32_t)sizeof(uint64_t) * UT_MAX(__builtin_popcount(queries->statistics), 1);
}

/* Destroys the blocks that were given back. */
void ut_vk_queries_fini(struct ut_vk_queries *queries);

/* Claims `count` consecutive queries, at most 32, from the first of `*blocks`, and returns the
 * first one's index there. Puts a new block in front where needed, which is reset at once with
 * `host_reset`. Negative on failure, or past UTRACE_BUFFER_MB. */
int ut_vk_queries_claim(struct ut_vk_queries *queries, struct ut_vk_block **blocks, uint32_t count,
                        bool host_reset);

/* Takes back a list of blocks, which the GPU has done with. Accepts NULL. */
void ut_vk_queries_release(struct ut_vk_queries *queries, struct ut_vk_block *blocks);
