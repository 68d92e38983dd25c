#include "bindings.h"

#include "interpose/names.h"
#include "interpose/shader_files.h"

static enum ut_layer_bind_point point_of_stage(size_t index)
{
    return 1u << index == VK_SHADER_STAGE_COMPUTE_BIT ? UT_LAYER_COMPUTE : UT_LAYER_GRAPHICS;
}

static void set_pipeline(struct ut_layer_bindings *bindings, enum ut_layer_bind_point point,
                         VkPipeline pipeline)
{
    /* Many programs bind the same pipeline again for each draw. */
    if (pipeline && pipeline == bindings->at[point].pipeline)
        return;
    bindings->at[point].pipeline = pipeline;
    bindings->at[point].is_described = false;
    bindings->is_in_pass_set &= point != UT_LAYER_GRAPHICS;
}

void ut_layer_bindings_reset(struct ut_layer_bindings *bindings)
{
    for (enum ut_layer_bind_point point = 0; point < UT_LAYER_BIND_POINT_COUNT; point++)
        set_pipeline(bindings, point, VK_NULL_HANDLE);
    memset(bindings->shaders, 0, sizeof(bindings->shaders));
}

void ut_layer_bindings_fini(struct ut_layer_bindings *bindings)
{
    for (size_t i = 0; i < UT_LAYER_BIND_POINT_COUNT; i++)
        ut_bytes_fini(&bindings->at[i].debug_name);
}

void ut_layer_bind_pipeline(struct ut_layer_bindings *bindings, VkPipelineBindPoint point,
                            VkPipeline pipeline)
{
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        set_pipeline(bindings, UT_LAYER_GRAPHICS, pipeline);
    else if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        set_pipeline(bindings, UT_LAYER_COMPUTE, pipeline);
    else if (point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
        set_pipeline(bindings, UT_LAYER_RAY_TRACING, pipeline);
}

/* Binding a pipeline need not clear the shader objects here: Vulkan has the program bind every
 * stage again before it next uses any. */
void ut_layer_bind_shaders(struct ut_layer_bindings *bindings, uint32_t count,
                           const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    for (uint32_t i = 0; i < count; i++) {
        const size_t index = (size_t)__builtin_ctz(stages[i] | 1u << UT_LAYER_SHADER_STAGES);
        if (index == UT_LAYER_SHADER_STAGES)
            continue;
        bindings->shaders[index] = shaders ? shaders[i] : VK_NULL_HANDLE;
        set_pipeline(bindings, point_of_stage(index), VK_NULL_HANDLE);
    }
}

static void describe_pipeline(struct ut_layer_binding *binding, struct ut_layer_device *device)
{
    static const struct ut_program unknown;
    const uint64_t handle = (uint64_t)binding->pipeline;
    const struct ut_program *program = ut_objects_find(&device->tables[UT_LAYER_PIPELINE], handle);
    binding->description.program = program ? program : &unknown;
    ut_names_add_to_list(&device->tables[UT_LAYER_PIPELINE_NAME], handle, "+",
                         &binding->debug_name);
}

static void describe_shader_objects(struct ut_layer_bindings *bindings,
                                    struct ut_layer_device *device, enum ut_layer_bind_point point)
{
    struct ut_layer_binding *binding = &bindings->at[point];
    binding->program = (struct ut_program){0};
    binding->description.program = &binding->program;
    uint64_t part_hashes[UT_LAYER_SHADER_STAGES] = {0};
    for (size_t i = 0; i < UT_LAYER_SHADER_STAGES; i++) {
        const uint64_t handle = (uint64_t)bindings->shaders[i];
        if (!handle || point_of_stage(i) != point)
            continue;
        const struct ut_program *part = ut_objects_find(&device->tables[UT_LAYER_SHADER], handle);
        if (part) {
            ut_program_link(&binding->program, part);
            part_hashes[i] = part->hash;
        }
        ut_names_add_to_list(&device->tables[UT_LAYER_SHADER_NAME], handle, "+",
                             &binding->debug_name);
    }
    for (size_t i = 0; i < UT_LAYER_SHADER_STAGES; i++) {
        if (part_hashes[i])
            ut_shader_files_link(binding->program.hash, part_hashes[i]);
    }
}

const struct ut_layer_shaders *ut_layer_bindings_describe(struct ut_layer_bindings *bindings,
                                                          struct ut_layer_device *device,
                                                          enum ut_layer_bind_point point)
{
    struct ut_layer_binding *binding = &bindings->at[point];
    struct ut_layer_shaders *description = &binding->description;
    if (binding->is_described)
        return description;

    ut_bytes_clear(&binding->debug_name);
    if (binding->pipeline)
        describe_pipeline(binding, device);
    else
        describe_shader_objects(bindings, device, point);
    description->pipeline = ut_name_list_text(&binding->debug_name);
    description->best_name =
        *description->pipeline ? description->pipeline : description->program->name;
    binding->is_described = true;
    return description;
}

void ut_layer_bindings_add_to_set(struct ut_layer_bindings *bindings,
                                  struct ut_layer_device *device, struct ut_program_set *set)
{
    bindings->is_in_pass_set = true;
    if (set->members.overflowed)
        return;
    VkPipeline pipeline = bindings->at[UT_LAYER_GRAPHICS].pipeline;
    for (uint32_t i = 0; i < bindings->pass_pipeline_count; i++) {
        if (bindings->pass_pipelines[i] == pipeline)
            return;
    }
    if (pipeline && bindings->pass_pipeline_count < UT_COUNT(bindings->pass_pipelines))
        bindings->pass_pipelines[bindings->pass_pipeline_count++] = pipeline;

    const struct ut_layer_shaders *bound =
        ut_layer_bindings_describe(bindings, device, UT_LAYER_GRAPHICS);
    ut_program_set_add(set, bound->program->hash, bound->best_name);
}
