#include "compiles.h"

#include <stdlib.h>
#include <string.h>

#include <utrace/cpu.h>

#include "base/keep_errno.h"
#include "chain.h"
#include "executables.h"
#include "interpose/shaders.h"

struct feedback_request {
    VkPipelineCreationFeedbackCreateInfo info;
    VkPipelineCreationFeedback feedback;
};

struct ut_layer_statistics_request {
    void *chain_copies;
    bool may_ask;
};

static const VkBaseInStructure *info_at(const struct ut_layer_compile *compile, uint32_t index)
{
    return (const void *)((const char *)compile->infos + index * compile->info_size);
}

/* Returns NULL if nobody asked for it. */
static const VkPipelineCreationFeedback *feedback_of(const VkBaseInStructure *info)
{
    const VkPipelineCreationFeedbackCreateInfo *request =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    return request ? request->pPipelineCreationFeedback : NULL;
}

static uint32_t stage_count(const VkBaseInStructure *info)
{
    _Static_assert(offsetof(VkGraphicsPipelineCreateInfo, stageCount) ==
                           offsetof(VkRayTracingPipelineCreateInfoKHR, stageCount) &&
                       offsetof(VkGraphicsPipelineCreateInfo, stageCount) ==
                           offsetof(VkRayTracingPipelineCreateInfoNV, stageCount),
                   "the create infos begin alike");
    uint32_t count = 1;
    if (info->sType != VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO)
        memcpy(&count, (const char *)info + offsetof(VkGraphicsPipelineCreateInfo, stageCount),
               sizeof(count));
    return count;
}

/* Older drivers write feedback for each stage whether it is wanted or not. Nothing here reads that,
 * so all the pipelines share one array for it. */
static void request_feedback(struct ut_layer_compile *compile)
{
    UT_KEEP_ERRNO;
    size_t most_stages = 0;
    for (uint32_t i = 0; i < compile->count; i++)
        most_stages = UT_MAX(most_stages, stage_count(info_at(compile, i)));
    if (most_stages > UINT16_MAX)
        return;
    const size_t infos_size = compile->count * compile->info_size;
    struct feedback_request *requests =
        calloc(1, compile->count * sizeof(*requests) +
                      most_stages * sizeof(VkPipelineCreationFeedback) + infos_size);
    if (!requests)
        return;
    VkPipelineCreationFeedback *stages = (void *)(requests + compile->count);
    compile->infos = memcpy(stages + most_stages, compile->infos, infos_size);
    compile->copies = requests;

    for (uint32_t i = 0; i < compile->count; i++) {
        VkBaseInStructure *info = (VkBaseInStructure *)info_at(compile, i);
        if (feedback_of(info))
            continue;
        requests[i].info = (VkPipelineCreationFeedbackCreateInfo){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
            .pNext = info->pNext,
            .pPipelineCreationFeedback = &requests[i].feedback,
            .pipelineStageCreationFeedbackCount = stage_count(info),
            .pPipelineStageCreationFeedbacks = stages,
        };
        info->pNext = (const void *)&requests[i].info;
    }
}

static void request_statistics(struct ut_layer_compile *compile)
{
    UT_KEEP_ERRNO;
    struct ut_layer_statistics_request *requests =
        calloc(compile->count, sizeof(*requests) + compile->info_size);
    if (!requests) {
        ut_interpose_out_of_memory();
        return;
    }
    compile->infos =
        memcpy(requests + compile->count, compile->infos, compile->count * compile->info_size);
    compile->statistics = requests;
    for (uint32_t i = 0; i < compile->count; i++)
        requests[i].may_ask =
            ut_layer_executables_request((void *)info_at(compile, i), &requests[i].chain_copies);
}

static void write_statistics(struct ut_layer_compile *compile, struct ut_layer_device *device,
                             const VkPipeline *pipelines)
{
    for (uint32_t i = 0; compile->statistics && i < compile->count; i++) {
        if (pipelines && pipelines[i] && compile->statistics[i].may_ask)
            ut_layer_executables_write(device, pipelines[i]);
        free(compile->statistics[i].chain_copies);
    }
    free(compile->statistics);
}

struct ut_layer_compile ut_layer_compile_begin(const struct ut_layer_device *device,
                                               VkPipelineCache cache, uint32_t count,
                                               const void *infos, size_t info_size,
                                               bool may_be_deferred)
{
    struct ut_layer_compile compile = {infos, count, info_size,
                                       .has_cache = cache != VK_NULL_HANDLE};
    if (device->takes_shader_statistics && !may_be_deferred && count)
        request_statistics(&compile);
    /* Without a cache, feedback only tells which of several pipelines was the slowest. */
    if (device->has_creation_feedback && !may_be_deferred && count && (cache || count > 1) &&
        u_trace_cpu_enabled())
        request_feedback(&compile);
    return compile;
}

static void describe_scope(const struct ut_program *program, uint32_t count, const char *cache)
{
    U_TRACE_SCOPE_RESULT(U_TRACE_ID("shader", program ? program->hash : 0),
                         U_TRACE_TEXT("shader_name", program ? program->name : ""),
                         U_TRACE_UINT("pipelines", count), U_TRACE_TEXT("cache", cache));
}

void ut_layer_compile_end(struct ut_layer_compile *compile, struct ut_layer_device *device,
                          const VkPipeline *pipelines)
{
    uint32_t slowest = 0, hits = 0, misses = 0;
    uint64_t slowest_ns = 0;
    for (uint32_t i = 0; pipelines && i < compile->count; i++) {
        const VkPipelineCreationFeedback *feedback = feedback_of(info_at(compile, i));
        if (!pipelines[i] || !feedback ||
            !(feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT))
            continue;
        if (feedback->flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT)
            hits++;
        else
            misses++;
        if (feedback->duration > slowest_ns) {
            slowest_ns = feedback->duration;
            slowest = i;
        }
    }
    const char *cache = "unknown";
    if (!compile->has_cache)
        cache = "none";
    else if (misses)
        cache = "miss";
    else if (hits == compile->count)
        cache = "hit";
    const uint64_t handle = pipelines && compile->count ? (uint64_t)pipelines[slowest] : 0;
    describe_scope(ut_objects_find(&device->tables[UT_LAYER_PIPELINE], handle), compile->count,
                   cache);
    write_statistics(compile, device, pipelines);
    free(compile->copies);
}

void ut_layer_shaders_compiled(struct ut_layer_device *device, uint32_t count,
                               const VkShaderEXT *shaders)
{
    struct ut_program all = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct ut_program *shader =
            ut_objects_find(&device->tables[UT_LAYER_SHADER], (uint64_t)shaders[i]);
        if (shader)
            ut_program_link(&all, shader);
    }
    describe_scope(&all, count, "none");
}
