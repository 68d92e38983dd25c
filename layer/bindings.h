/* The pipelines and shader objects bound to a command buffer. Binding only stores the handle; the
 * first traced command that uses it looks it up. */
#pragma once

#include "arguments.h"
#include "base/bytes.h"

/* From vertex to mesh, in the order of their VkShaderStageFlagBits. */
#define UT_LAYER_SHADER_STAGES 8

struct ut_layer_commands;

enum ut_layer_bind_point {
    UT_LAYER_GRAPHICS,
    UT_LAYER_COMPUTE,
    UT_LAYER_RAY_TRACING,
    UT_LAYER_BIND_POINT_COUNT,
};

/* Zeroed means that nothing is bound. */
struct ut_layer_bindings {
    struct ut_layer_binding {
        VkPipeline pipeline; /* null where shader objects are in use */
        bool is_described;
        struct ut_layer_shaders description;
        struct ut_bytes name;
    } at[UT_LAYER_BIND_POINT_COUNT];
    VkShaderEXT shaders[UT_LAYER_SHADER_STAGES];
};

void ut_layer_bindings_reset(struct ut_layer_bindings *bindings);
void ut_layer_bindings_fini(struct ut_layer_bindings *bindings);

void ut_layer_bind_pipeline(struct ut_layer_commands *commands, VkPipelineBindPoint point,
                            VkPipeline pipeline);
void ut_layer_bind_shaders(struct ut_layer_commands *commands, uint32_t count,
                           const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders);

/* Never NULL. Valid until the next binding. */
const struct ut_layer_shaders *ut_layer_shaders_bound(struct ut_layer_commands *commands,
                                                      enum ut_layer_bind_point point);
