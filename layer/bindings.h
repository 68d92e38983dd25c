/* The pipelines and shader objects bound to a command buffer. Binding only stores the handle; the
 * first command that uses it looks it up. */
#pragma once

#include "arguments.h"
#include "device.h"
#include "interpose/shaders.h"

/* From vertex to mesh, in the order of their VkShaderStageFlagBits. */
#define UT_LAYER_SHADER_STAGES 8

enum ut_layer_bind_point {
    UT_LAYER_GRAPHICS,
    UT_LAYER_COMPUTE,
    UT_LAYER_RAY_TRACING,
    UT_LAYER_BIND_POINT_COUNT,
};

/* Zeroed means that nothing is bound. */
struct ut_layer_bindings {
    struct ut_layer_binding {
        VkPipeline pipeline; /* null if shader objects are in use */
        bool is_described;   /* the members below are up to date */
        struct ut_layer_shaders description;
        struct ut_program program;
        struct ut_bytes debug_name;
    } at[UT_LAYER_BIND_POINT_COUNT];
    VkShaderEXT shaders[UT_LAYER_SHADER_STAGES];

    /* These spare a draw the lookup of a program that is already in its pass's set. */
    bool is_in_pass_set; /* the bound one is */
    uint32_t pass_pipeline_count;
    VkPipeline pass_pipelines[UT_PROGRAM_SET_CAPACITY];
};

void ut_layer_bindings_reset(struct ut_layer_bindings *bindings);
void ut_layer_bindings_fini(struct ut_layer_bindings *bindings);

void ut_layer_bind_pipeline(struct ut_layer_bindings *bindings, VkPipelineBindPoint point,
                            VkPipeline pipeline);
void ut_layer_bind_shaders(struct ut_layer_bindings *bindings, uint32_t count,
                           const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders);

/* Never NULL. Valid until the next binding. */
const struct ut_layer_shaders *ut_layer_bindings_describe(struct ut_layer_bindings *bindings,
                                                          struct ut_layer_device *device,
                                                          enum ut_layer_bind_point point);

/* Adds the bound graphics program to `set`. */
void ut_layer_bindings_add_to_set(struct ut_layer_bindings *bindings,
                                  struct ut_layer_device *device, struct ut_program_set *set);
