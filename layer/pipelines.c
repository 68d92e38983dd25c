#include "pipelines.h"

#include "base/hash.h"
#include "chain.h"
#include "spirv.h"

struct module {
    uint64_t hash;
    struct ut_layer_kernels kernels;
};

static void read_module(struct module *module, const void *code, size_t size, bool is_spirv)
{
    *module = (struct module){.hash = ut_hash_bytes(code, size, 0)};
    if (is_spirv)
        ut_layer_kernels_read(&module->kernels, code, size);
}

void ut_layer_module_add(struct ut_layer_device *device, VkShaderModule handle,
                         const VkShaderModuleCreateInfo *info)
{
    struct module module;
    read_module(&module, info->pCode, info->codeSize, true);
    ut_layer_object_add(&device->objects, UT_LAYER_MODULE, (uint64_t)handle, &module,
                        sizeof(module));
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

static void add_stage(struct ut_layer_code *code, const struct module *module,
                      VkShaderStageFlagBits stage, const char *entry,
                      const VkSpecializationInfo *constants)
{
    code->hash += ut_hash_bytes(entry, strlen(entry),
                                module->hash + ut_hash_number(hash_constants(constants) + stage));
    if (stage == VK_SHADER_STAGE_COMPUTE_BIT)
        ut_layer_kernel_size(&module->kernels, entry, constants, code->local_size);
}

/* Returns `spare`, filled in, where the stage carries its code with it. NULL where it has none. */
static const struct module *module_of(struct ut_layer_device *device,
                                      const VkPipelineShaderStageCreateInfo *stage,
                                      struct module *spare)
{
    if (stage->module)
        return ut_layer_object_find(&device->objects, UT_LAYER_MODULE, (uint64_t)stage->module);
    const VkShaderModuleCreateInfo *code =
        ut_vk_find_struct(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    if (code) {
        read_module(spare, code->pCode, code->codeSize, true);
        return spare;
    }
#ifdef VK_EXT_shader_module_identifier
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *cached = ut_vk_find_struct(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (cached) {
        read_module(spare, cached->pIdentifier, cached->identifierSize, false);
        return spare;
    }
#endif
    return NULL;
}

void ut_layer_pipeline_add(struct ut_layer_device *device, VkPipeline handle, uint32_t stage_count,
                           const VkPipelineShaderStageCreateInfo *stages,
                           const VkPipelineLibraryCreateInfoKHR *libraries)
{
    if (!handle)
        return;
    struct ut_layer_code code = {0};
    for (uint32_t i = 0; i < stage_count; i++) {
        struct module spare;
        const struct module *module = module_of(device, &stages[i], &spare);
        if (module)
            add_stage(&code, module, stages[i].stage, stages[i].pName,
                      stages[i].pSpecializationInfo);
    }
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
        const struct ut_layer_code *library = ut_layer_object_find(
            &device->objects, UT_LAYER_PIPELINE, (uint64_t)libraries->pLibraries[i]);
        code.hash += library ? library->hash : 0;
    }
    ut_layer_object_add(&device->objects, UT_LAYER_PIPELINE, (uint64_t)handle, &code, sizeof(code));
}

/* Otherwise pStages is ignored, and may point anywhere. */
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
    struct ut_layer_code code = {0};
    read_module(&module, info->pCode, info->codeSize, is_spirv);
    add_stage(&code, &module, info->stage, is_spirv ? info->pName : "",
              is_spirv ? info->pSpecializationInfo : NULL);
    ut_layer_object_add(&device->objects, UT_LAYER_SHADER, (uint64_t)handle, &code, sizeof(code));
}
#endif
