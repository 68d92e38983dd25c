#include "arguments.h"

#include "chain.h"

/* The three kinds of barrier, in both versions, share the names of their members. */
#define ADD_ACCESS(summary, counter, barriers, count)                         \
    do {                                                                      \
        (summary).counter += (count);                                         \
        (summary).src_access |= UT_UNION(barriers, count, it->srcAccessMask); \
        (summary).dst_access |= UT_UNION(barriers, count, it->dstAccessMask); \
    } while (0)

#define ADD_ACCESS_AND_STAGES(summary, counter, barriers, count)             \
    do {                                                                     \
        ADD_ACCESS(summary, counter, barriers, count);                       \
        (summary).src_stages |= UT_UNION(barriers, count, it->srcStageMask); \
        (summary).dst_stages |= UT_UNION(barriers, count, it->dstStageMask); \
    } while (0)

struct ut_layer_barrier ut_layer_barrier_of(VkPipelineStageFlags src, VkPipelineStageFlags dst,
                                            uint32_t memory_count, const VkMemoryBarrier *memory,
                                            uint32_t buffer_count,
                                            const VkBufferMemoryBarrier *buffers,
                                            uint32_t image_count,
                                            const VkImageMemoryBarrier *images)
{
    struct ut_layer_barrier summary = {.src_stages = src, .dst_stages = dst};
    ADD_ACCESS(summary, memory_barriers, memory, memory_count);
    ADD_ACCESS(summary, buffer_barriers, buffers, buffer_count);
    ADD_ACCESS(summary, image_barriers, images, image_count);
    if (image_count) {
        summary.old_layout = images->oldLayout;
        summary.new_layout = images->newLayout;
    }
    return summary;
}

struct ut_layer_barrier ut_layer_barrier_of2(uint32_t count, const VkDependencyInfo *infos)
{
    struct ut_layer_barrier summary = {0};
    for (uint32_t i = 0; i < count; i++) {
        const VkDependencyInfo *info = &infos[i];
        if (info->imageMemoryBarrierCount && !summary.image_barriers) {
            summary.old_layout = info->pImageMemoryBarriers->oldLayout;
            summary.new_layout = info->pImageMemoryBarriers->newLayout;
        }
        ADD_ACCESS_AND_STAGES(summary, memory_barriers, info->pMemoryBarriers,
                              info->memoryBarrierCount);
        ADD_ACCESS_AND_STAGES(summary, buffer_barriers, info->pBufferMemoryBarriers,
                              info->bufferMemoryBarrierCount);
        const VkMemoryRangeBarriersInfoKHR *ranges =
            ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_MEMORY_RANGE_BARRIERS_INFO_KHR);
        if (ranges)
            ADD_ACCESS_AND_STAGES(summary, buffer_barriers, ranges->pMemoryRangeBarriers,
                                  ranges->memoryRangeBarrierCount);
        ADD_ACCESS_AND_STAGES(summary, image_barriers, info->pImageMemoryBarriers,
                              info->imageMemoryBarrierCount);
    }
    return summary;
}

uint64_t ut_layer_primitives(uint32_t count,
                             const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                             const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += UT_SUM(ranges[i], infos[i].geometryCount, it->primitiveCount);
    return total;
}

uint64_t ut_layer_most_primitives(uint32_t count,
                                  const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                                  const uint32_t *const *limits)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += UT_SUM(limits[i], infos[i].geometryCount, *it);
    return total;
}

static uint32_t primitives_in(const VkGeometryNV *geometry)
{
    const VkGeometryTrianglesNV *triangles = &geometry->geometry.triangles;
    if (geometry->geometryType != VK_GEOMETRY_TYPE_TRIANGLES_KHR)
        return geometry->geometry.aabbs.numAABBs;
    const bool indexed = triangles->indexType != VK_INDEX_TYPE_NONE_KHR;
    return (indexed ? triangles->indexCount : triangles->vertexCount) / 3;
}

uint64_t ut_layer_primitives_nv(const VkAccelerationStructureInfoNV *info)
{
    return info->instanceCount + UT_SUM(info->pGeometries, info->geometryCount, primitives_in(it));
}
