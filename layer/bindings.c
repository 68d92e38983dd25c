#include "bindings.h"

#include "commands.h"
#include "pipelines.h"

static enum ut_layer_bind_point point_of_stage(size_t index)
{
    return 1u << index == VK_SHADER_STAGE_COMPUTE_BIT ? UT_LAYER_COMPUTE : UT_LAYER_GRAPHICS;
}

static void set_pipeline(struct ut_layer_binding *binding, VkPipeline pipeline)
{
    binding->pipeline = pipeline;
    binding->is_described = false;
}

void ut_layer_bindings_reset(struct ut_layer_bindings *bindings)
{
    for (size_t i = 0; i < UT_LAYER_BIND_POINT_COUNT; i++)
        set_pipeline(&bindings->at[i], VK_NULL_HANDLE);
    memset(bindings->shaders, 0, sizeof(bindings->shaders));
}

void ut_layer_bindings_fini(struct ut_layer_bindings *bindings)
{
    for (size_t i = 0; i < UT_LAYER_BIND_POINT_COUNT; i++)
        ut_bytes_fini(&bindings->at[i].name);
}

void ut_layer_bind_pipeline(struct ut_layer_commands *commands, VkPipelineBindPoint point,
                            VkPipeline pipeline)
{
    struct ut_layer_binding *at = commands->bindings.at;
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        set_pipeline(&at[UT_LAYER_GRAPHICS], pipeline);
    else if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        set_pipeline(&at[UT_LAYER_COMPUTE], pipeline);
    else if (point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
        set_pipeline(&at[UT_LAYER_RAY_TRACING], pipeline);
}

/* After a pipeline, a program must bind every stage again, so none that is stale stays. */
void ut_layer_bind_shaders(struct ut_layer_commands *commands, uint32_t count,
                           const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    for (uint32_t i = 0; i < count; i++) {
        const size_t index = (size_t)__builtin_ctz(stages[i] | 1u << UT_LAYER_SHADER_STAGES);
        if (index == UT_LAYER_SHADER_STAGES)
            continue;
        commands->bindings.shaders[index] = shaders ? shaders[i] : VK_NULL_HANDLE;
        set_pipeline(&commands->bindings.at[point_of_stage(index)], VK_NULL_HANDLE);
    }
}

static void add_code(struct ut_layer_binding *binding, struct ut_layer_objects *objects,
                     enum ut_layer_kind kind, enum ut_layer_kind name_kind, uint64_t handle)
{
    const struct ut_layer_code *code = ut_layer_object_find(objects, kind, handle);
    if (code) {
        binding->description.shader += code->hash;
        memcpy(binding->description.local_size, code->local_size, sizeof(code->local_size));
    }
    ut_layer_object_append_name(objects, name_kind, handle, "+", &binding->name);
}

static void describe(struct ut_layer_commands *commands, enum ut_layer_bind_point point)
{
    struct ut_layer_objects *objects = &commands->device->objects;
    struct ut_layer_binding *binding = &commands->bindings.at[point];
    binding->description = (struct ut_layer_shaders){0};
    ut_bytes_clear(&binding->name);

    if (binding->pipeline)
        add_code(binding, objects, UT_LAYER_PIPELINE, UT_LAYER_PIPELINE_NAME,
                 (uint64_t)binding->pipeline);
    for (size_t i = 0; !binding->pipeline && i < UT_LAYER_SHADER_STAGES; i++) {
        if (commands->bindings.shaders[i] && point_of_stage(i) == point)
            add_code(binding, objects, UT_LAYER_SHADER, UT_LAYER_SHADER_NAME,
                     (uint64_t)commands->bindings.shaders[i]);
    }
    const bool is_named = binding->name.size && !binding->name.failed;
    binding->description.pipeline = is_named ? binding->name.data : "";
    binding->is_described = true;
}

const struct ut_layer_shaders *ut_layer_shaders_bound(struct ut_layer_commands *commands,
                                                      enum ut_layer_bind_point point)
{
    if (!commands->bindings.at[point].is_described)
        describe(commands, point);
    return &commands->bindings.at[point].description;
}
