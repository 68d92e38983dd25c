#include "vulkan/queries.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/macros.h"
#include "base/settings.h"

#define SMALLEST_BLOCK 64u

/* Lavapipe goes on writing one query for each view after a multiview pass has ended. Later writes
 * replace the surplus ones, so only the end of a pool needs room for them. */
#define SPARE_QUERIES 32u

static uint32_t size_of_class(unsigned size_class)
{
    return SMALLEST_BLOCK << 2 * size_class;
}

static unsigned class_of(const struct ut_vk_block *block)
{
    return (unsigned)__builtin_ctz(block->size / SMALLEST_BLOCK) / 2;
}

void ut_vk_queries_init(struct ut_vk_queries *queries, const struct ut_vk_functions *vk,
                        VkDevice device, VkQueryPipelineStatisticFlags statistics)
{
    *queries = (struct ut_vk_queries){vk, device, statistics, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void ut_vk_queries_fini(struct ut_vk_queries *queries)
{
    for (unsigned i = 0; i < UT_VK_BLOCK_CLASSES; i++) {
        while (queries->unused[i]) {
            struct ut_vk_block *block = queries->unused[i];
            queries->unused[i] = block->next;
            queries->vk->DestroyQueryPool(queries->device, block->pool, NULL);
            free(block);
        }
    }
}

static struct ut_vk_block *create_block(struct ut_vk_queries *queries, uint32_t size)
{
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType =
            queries->statistics ? VK_QUERY_TYPE_PIPELINE_STATISTICS : VK_QUERY_TYPE_TIMESTAMP,
        .queryCount = size + SPARE_QUERIES,
        .pipelineStatistics = queries->statistics,
    };
    /* Most drivers keep as much again for a query: its availability, or its counters' starts. */
    const size_t query_size = 2 * (size_t)ut_vk_result_size(queries);
    if (queries->allocated + info.queryCount > ut_settings()->buffer_size / query_size)
        return NULL;

    struct ut_vk_block *block = malloc(sizeof(*block));
    if (!block)
        return NULL;
    if (queries->vk->CreateQueryPool(queries->device, &info, NULL, &block->pool) != VK_SUCCESS) {
        free(block);
        return NULL;
    }
    block->size = size;
    queries->allocated += info.queryCount;
    return block;
}

static struct ut_vk_block *take_unused(struct ut_vk_queries *queries, unsigned size_class)
{
    struct ut_vk_block *block = queries->unused[size_class];
    if (block)
        queries->unused[size_class] = block->next;
    return block;
}

static struct ut_vk_block *take_block(struct ut_vk_queries *queries, unsigned size_class)
{
    pthread_mutex_lock(&queries->lock);
    struct ut_vk_block *block = take_unused(queries, size_class);
    if (!block)
        block = create_block(queries, size_of_class(size_class));
    /* At the memory limit, a block of another size is used instead. */
    for (unsigned i = 0; !block && i < UT_VK_BLOCK_CLASSES; i++)
        block = take_unused(queries, i);
    pthread_mutex_unlock(&queries->lock);
    return block;
}

int ut_vk_queries_claim(struct ut_vk_queries *queries, struct ut_vk_block **blocks, uint32_t count,
                        bool host_reset)
{
    struct ut_vk_block *block = *blocks;
    if (UT_UNLIKELY(!block || block->size - block->used < count)) {
        UT_KEEP_ERRNO;
        /* Blocks grow, so that a small recording wastes little and a large one needs few. */
        block =
            take_block(queries, block ? UT_MIN(class_of(block) + 1, UT_VK_BLOCK_CLASSES - 1) : 0);
        if (!block)
            return -1;
        if (host_reset)
            queries->vk->ResetQueryPool(queries->device, block->pool, 0, block->size);
        block->used = 0;
        block->next = *blocks;
        *blocks = block;
    }
    block->used += count;
    return (int)(block->used - count);
}

void ut_vk_queries_release(struct ut_vk_queries *queries, struct ut_vk_block *blocks)
{
    if (!blocks)
        return;
    pthread_mutex_lock(&queries->lock);
    while (blocks) {
        struct ut_vk_block *block = blocks;
        blocks = block->next;
        block->next = queries->unused[class_of(block)];
        queries->unused[class_of(block)] = block;
    }
    pthread_mutex_unlock(&queries->lock);
}
