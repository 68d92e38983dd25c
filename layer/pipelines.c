#include "pipelines.h"

#include <stdio.h>

#include "base/hash.h"
#include "chain.h"
#include "interpose/names.h"
#include "interpose/shader_files.h"
#include "interpose/shaders.h"
#include "interpose/spirv.h"

struct module {
    uint64_t hash;
    struct ut_spirv_summary spirv;
    /* The SPIR-V, or NULL. A record keeps a copy after itself, but only if shaders are saved. */
    const void *code;
    size_t size;
};

static void read_module(struct module *module, const void *code, size_t size, bool is_spirv)
{
    *module = (struct module){.hash = ut_hash_bytes(code, size, 0)};
    if (!is_spirv)
        return;
    ut_spirv_summarize(&module->spirv, code, size);
    module->code = code;
    module->size = size;
}

void ut_layer_module_add(struct ut_layer_device *device, VkShaderModule handle,
                         const VkShaderModuleCreateInfo *info)
{
    struct module module;
    read_module(&module, info->pCode, info->codeSize, true);
    module.code = NULL;
    const size_t kept = ut_shader_files_wanted() ? info->codeSize : 0;
    struct module *record = ut_objects_add_with_room(
        &device->tables[UT_LAYER_MODULE], (uint64_t)handle, &module, sizeof(module), kept);
    if (record && kept)
        record->code = memcpy(record + 1, info->pCode, kept);
}

/* Leaves out the bytes between constants, which may hold anything, and ignores their order. */
static uint64_t hash_constants(const VkSpecializationInfo *constants)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &constants->pMapEntries[i];
        hash += ut_hash_bytes((const char *)constants->pData + entry->offset, entry->size,
                              entry->constantID);
    }
    return hash;
}

static uint32_t specialised(struct ut_spirv_dimension dimension,
                            const VkSpecializationInfo *constants)
{
    for (uint32_t i = 0; constants && i < constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &constants->pMapEntries[i];
        if (entry->constantID == dimension.spec_id && entry->size == sizeof(dimension.value))
            memcpy(&dimension.value, (const char *)constants->pData + entry->offset, entry->size);
    }
    return dimension.value;
}

static void add_stage(struct ut_program *program, struct ut_layer_device *device,
                      const struct module *module, const VkPipelineShaderStageCreateInfo *stage)
{
    /* A stage that carries its own code has no module to name, and carries the name too. */
    const VkDebugUtilsObjectNameInfoEXT *chained_name =
        ut_vk_find_struct(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    struct ut_bytes name = {0};
    if (chained_name && chained_name->pObjectName)
        ut_name_list_add(&name, "+", chained_name->pObjectName);
    else
        ut_names_add_to_list(&device->tables[UT_LAYER_MODULE_NAME], (uint64_t)stage->module, "+",
                             &name);
    ut_program_add_stage(program, &(struct ut_shader_stage){
                                      .code_hash = module->hash,
                                      .constants_hash = hash_constants(stage->pSpecializationInfo),
                                      .stage = stage->stage,
                                      .entry_point = stage->pName,
                                      .source_file = module->spirv.source_file,
                                      .module_name = ut_name_list_text(&name),
                                      .only_function = stage->stage == VK_SHADER_STAGE_COMPUTE_BIT
                                                           ? module->spirv.only_function
                                                           : "",
                                  });
    ut_bytes_fini(&name);

    const struct ut_spirv_kernel *kernel = ut_spirv_find_kernel(&module->spirv, stage->pName);
    for (size_t axis = 0; kernel && stage->stage == VK_SHADER_STAGE_COMPUTE_BIT && axis < 3; axis++)
        program->local_size[axis] = specialised(kernel->size[axis], stage->pSpecializationInfo);
}

/* Returns the stage's module, or fills in and returns `inlined` if the stage carries its own code.
 * Returns NULL if the code is unknown. */
static const struct module *module_of(struct ut_layer_device *device,
                                      const VkPipelineShaderStageCreateInfo *stage,
                                      struct module *inlined)
{
    if (stage->module)
        return ut_objects_find(&device->tables[UT_LAYER_MODULE], (uint64_t)stage->module);
    const VkShaderModuleCreateInfo *code =
        ut_vk_find_struct(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    if (code) {
        read_module(inlined, code->pCode, code->codeSize, true);
        return inlined;
    }
#ifdef VK_EXT_shader_module_identifier
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *cached = ut_vk_find_struct(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (cached) {
        read_module(inlined, cached->pIdentifier, cached->identifierSize, false);
        return inlined;
    }
#endif
    return NULL;
}

/* The suffixes are glslang's. Only ray tracing has several stages of a kind, told apart by index.
 */
static void save_stage(uint64_t hash, const struct module *module, VkShaderStageFlagBits stage,
                       uint32_t index)
{
    static const char *const kinds[] = {"vert", "tesc", "tese",  "geom",  "frag",  "comp", "task",
                                        "mesh", "rgen", "rahit", "rchit", "rmiss", "rint", "rcall"};
    if (!module || !module->code)
        return;
    const size_t bit = (size_t)__builtin_ctz(stage | 1u << 31);
    const char *kind = bit < UT_COUNT(kinds) ? kinds[bit] : "other";
    char suffix[32];
    if (stage < VK_SHADER_STAGE_RAYGEN_BIT_KHR)
        (void)snprintf(suffix, sizeof(suffix), "%s.spv", kind);
    else
        (void)snprintf(suffix, sizeof(suffix), "%u.%s.spv", index, kind);
    ut_shader_files_save(hash, suffix, module->code, module->size);
}

static const struct ut_program *library_at(struct ut_layer_device *device,
                                           const VkPipelineLibraryCreateInfoKHR *libraries,
                                           uint32_t index)
{
    static const struct ut_program unknown;
    const struct ut_program *library =
        ut_objects_find(&device->tables[UT_LAYER_PIPELINE], (uint64_t)libraries->pLibraries[index]);
    return library ? library : &unknown;
}

void ut_layer_pipeline_add(struct ut_layer_device *device, VkPipeline handle, uint32_t stage_count,
                           const VkPipelineShaderStageCreateInfo *stages,
                           const VkPipelineLibraryCreateInfoKHR *libraries)
{
    if (!handle)
        return;
    struct ut_program program = {0};
    for (uint32_t i = 0; i < stage_count; i++) {
        struct module inlined;
        const struct module *module = module_of(device, &stages[i], &inlined);
        if (module)
            add_stage(&program, device, module, &stages[i]);
    }
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++)
        ut_program_link(&program, library_at(device, libraries, i));
    ut_objects_add(&device->tables[UT_LAYER_PIPELINE], (uint64_t)handle, &program, sizeof(program));

    if (!ut_shader_files_wanted())
        return;
    for (uint32_t i = 0; i < stage_count; i++) {
        struct module inlined;
        save_stage(program.hash, module_of(device, &stages[i], &inlined), stages[i].stage, i);
    }
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++)
        ut_shader_files_link(program.hash, library_at(device, libraries, i)->hash);
}

/* Where this is false, Vulkan ignores pStages, which may then point anywhere. */
static bool has_own_stages(const VkGraphicsPipelineCreateInfo *info,
                           const VkPipelineLibraryCreateInfoKHR *libraries)
{
#ifdef VK_EXT_graphics_pipeline_library
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (parts)
        return parts->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                               VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
#endif
    const VkPipelineCreateFlags2CreateInfoKHR *wide =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    return !((wide ? wide->flags : info->flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
           !(libraries && libraries->libraryCount);
}

void ut_layer_graphics_pipeline_add(struct ut_layer_device *device, VkPipeline handle,
                                    const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineLibraryCreateInfoKHR *libraries =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    ut_layer_pipeline_add(device, handle, has_own_stages(info, libraries) ? info->stageCount : 0,
                          info->pStages, libraries);
}

#ifdef VK_EXT_shader_object
void ut_layer_shader_add(struct ut_layer_device *device, VkShaderEXT handle,
                         const VkShaderCreateInfoEXT *info)
{
    if (!handle)
        return;
    const bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    struct module module;
    struct ut_program program = {0};
    read_module(&module, info->pCode, info->codeSize, is_spirv);
    add_stage(&program, device, &module,
              &(VkPipelineShaderStageCreateInfo){
                  .stage = info->stage,
                  .pName = is_spirv ? info->pName : "",
                  .pSpecializationInfo = is_spirv ? info->pSpecializationInfo : NULL,
              });
    ut_objects_add(&device->tables[UT_LAYER_SHADER], (uint64_t)handle, &program, sizeof(program));
    save_stage(program.hash, &module, info->stage, 0);
}
#endif
