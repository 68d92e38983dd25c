/* Describes a call that creates pipelines or shader objects, in the arguments of its CPU scope. */
#pragma once

#include "device.h"

struct ut_layer_compile {
    const void *infos; /* what to pass to the driver: the program's create infos, or copies */
    uint32_t count;
    size_t info_size;
    bool has_cache;
    void *copies;
    struct ut_layer_statistics_request *statistics; /* for each pipeline, or NULL */
};

/* Asks the driver for creation feedback, where it can be had and the program has not asked itself.
 * With UTRACE_STATISTICS, it also asks for the statistics of the shaders.
 * `infos` are create infos of pipelines, each of `info_size` bytes. `may_be_deferred` says that the
 * driver may use them after the call returns, which rules out copies. */
struct ut_layer_compile ut_layer_compile_begin(const struct ut_layer_device *device,
                                               VkPipelineCache cache, uint32_t count,
                                               const void *infos, size_t info_size,
                                               bool may_be_deferred);

/* Call once the pipelines have been added. `pipelines` is NULL if their creation was deferred. */
void ut_layer_compile_end(struct ut_layer_compile *compile, struct ut_layer_device *device,
                          const VkPipeline *pipelines);

/* The same for shader objects, which need no begin. */
void ut_layer_shaders_compiled(struct ut_layer_device *device, uint32_t count,
                               const VkShaderEXT *shaders);
