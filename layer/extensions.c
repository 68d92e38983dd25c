#include "extensions.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/settings.h"
#include "chain.h"
#include "physical_device.h"

#define CALIBRATION_KHR "VK_KHR_calibrated_timestamps"
#define CALIBRATION_EXT VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME

static bool is_listed(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}

/* Adds `name` to a copy of a list of extensions, which `*owned` then holds in place of any earlier
 * copy. Returns false when memory runs out. */
static bool enable(const char *const **names, uint32_t *count, const char ***owned,
                   const char *name)
{
    if (is_listed(*names, *count, name))
        return true;
    const char **longer = calloc(*count + 1, sizeof(char *));
    if (!longer)
        return false;
    for (uint32_t i = 0; i < *count; i++)
        longer[i] = (*names)[i];
    longer[(*count)++] = name;
    free(*owned);
    *names = *owned = longer;
    return true;
}

/* The device extensions below depend on this one, which Vulkan 1.1 includes. A layer can't ask
 * whether it is offered, but the loader stands in for a driver that lacks it. */
void *ut_layer_extend_instance(VkInstanceCreateInfo *info)
{
    const char **owned = NULL;
    enable(&info->ppEnabledExtensionNames, &info->enabledExtensionCount, &owned,
           VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
    return owned;
}

static bool enable_if_offered(struct ut_layer_device_request *request,
                              const struct ut_layer_instance *instance,
                              const struct ut_layer_gpu *gpu, const char *name)
{
    return ut_layer_gpu_offers(instance, gpu->handle, name) &&
           enable(&request->info.ppEnabledExtensionNames, &request->info.enabledExtensionCount,
                  &request->extensions, name);
}

/* Turns on the VkBool32 at `offset` in a copy of the program's structure of that type. Returns
 * false if the chain has no such structure. */
static bool set_feature(struct ut_layer_device_request *request, VkStructureType type, size_t size,
                        size_t offset)
{
    const void *original = ut_vk_find_struct(request->info.pNext, type);
    char *copy = original
                     ? ut_layer_chain_unshare(&request->info.pNext, original, size,
                                              &request->chain_copies[request->chain_copy_count++])
                     : NULL;
    if (copy)
        memcpy(copy + offset, &(VkBool32){VK_TRUE}, sizeof(VkBool32));
    return original;
}

static void enable_host_reset(struct ut_layer_device_request *request)
{
    if (set_feature(request, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                    sizeof(VkPhysicalDeviceVulkan12Features),
                    offsetof(VkPhysicalDeviceVulkan12Features, hostQueryReset)) ||
        set_feature(request, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
                    sizeof(VkPhysicalDeviceHostQueryResetFeatures),
                    offsetof(VkPhysicalDeviceHostQueryResetFeatures, hostQueryReset)))
        return;

    request->host_reset = (VkPhysicalDeviceHostQueryResetFeatures){
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
        .pNext = (void *)request->info.pNext,
        .hostQueryReset = VK_TRUE,
    };
    request->info.pNext = &request->host_reset;
}

/* Never NULL. */
static const VkPhysicalDeviceFeatures *core_features(const struct ut_layer_device_request *request)
{
    static const VkPhysicalDeviceFeatures none;
    const VkPhysicalDeviceFeatures2 *chained =
        ut_vk_find_struct(request->info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    if (chained)
        return &chained->features;
    return request->info.pEnabledFeatures ? request->info.pEnabledFeatures : &none;
}

static void enable_statistics(struct ut_layer_device_request *request,
                              const struct ut_layer_instance *instance,
                              const struct ut_layer_gpu *gpu)
{
    VkPhysicalDeviceFeatures offered;
    instance->next.GetPhysicalDeviceFeatures(gpu->handle, &offered);
    if (!offered.pipelineStatisticsQuery) {
        UT_LOG_ONCE("%s has no pipeline statistics: it lacks the feature pipelineStatisticsQuery",
                    gpu->properties.deviceName);
        return;
    }
    if (!set_feature(request, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                     sizeof(VkPhysicalDeviceFeatures2),
                     offsetof(VkPhysicalDeviceFeatures2, features.pipelineStatisticsQuery))) {
        request->features = *core_features(request);
        request->features.pipelineStatisticsQuery = VK_TRUE;
        request->info.pEnabledFeatures = &request->features;
    }
    request->has_statistics = core_features(request)->pipelineStatisticsQuery;
    request->inherits_queries = core_features(request)->inheritedQueries;
    if (!request->has_statistics)
        UT_LOG_ONCE("no pipeline statistics: their feature can't be turned on, because the program "
                    "creates its device with a structure that is newer than this build of utrace");
}

/* Mesh shaders need Vulkan 1.1, so a program that asks for them has the function used here. */
static void enable_mesh_statistics(struct ut_layer_device_request *request,
                                   const struct ut_layer_instance *instance,
                                   const struct ut_layer_gpu *gpu)
{
#ifdef VK_EXT_mesh_shader
    const VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT;
    VkPhysicalDeviceMeshShaderFeaturesEXT offered = {.sType = type};
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext = &offered};
    if (instance->api_version >= VK_API_VERSION_1_1 && ut_vk_find_struct(request->info.pNext, type))
        instance->next.GetPhysicalDeviceFeatures2(gpu->handle, &all);
    if (!offered.meshShaderQueries)
        return;
    set_feature(request, type, sizeof(offered),
                offsetof(VkPhysicalDeviceMeshShaderFeaturesEXT, meshShaderQueries));
    const VkPhysicalDeviceMeshShaderFeaturesEXT *enabled =
        ut_vk_find_struct(request->info.pNext, type);
    request->has_mesh_statistics = enabled->meshShaderQueries;
#endif
}

/* A device that offers the extension must have its feature. */
static void enable_shader_statistics(struct ut_layer_device_request *request,
                                     const struct ut_layer_instance *instance,
                                     const struct ut_layer_gpu *gpu)
{
    typedef VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR features;
    const VkStructureType type =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR;
    if (!enable_if_offered(request, instance, gpu,
                           VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME)) {
        if (gpu->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
            UT_LOG_ONCE("%s does not tell its shaders' registers and spills: it lacks %s",
                        gpu->properties.deviceName,
                        VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
        return;
    }
    if (!set_feature(request, type, sizeof(features), offsetof(features, pipelineExecutableInfo))) {
        request->executables = (features){type, (void *)request->info.pNext, VK_TRUE};
        request->info.pNext = &request->executables;
    }
    const features *enabled = ut_vk_find_struct(request->info.pNext, type);
    request->has_shader_statistics = enabled->pipelineExecutableInfo;
}

void ut_layer_extend_device(struct ut_layer_device_request *request,
                            const struct ut_layer_instance *instance,
                            const struct ut_layer_gpu *gpu)
{
    /* The older name comes first, since older layers below know only that. */
    if (!enable_if_offered(request, instance, gpu, CALIBRATION_EXT))
        enable_if_offered(request, instance, gpu, CALIBRATION_KHR);

    const uint32_t version = UT_MIN(instance->api_version, gpu->properties.apiVersion);
    request->has_creation_feedback =
        version >= VK_API_VERSION_1_3 ||
        enable_if_offered(request, instance, gpu, VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME);
    if (version >= VK_API_VERSION_1_2 ||
        enable_if_offered(request, instance, gpu, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME))
        enable_host_reset(request);

    if (ut_settings()->statistics) {
        enable_statistics(request, instance, gpu);
        enable_mesh_statistics(request, instance, gpu);
        enable_shader_statistics(request, instance, gpu);
    }
}

void ut_layer_device_request_fini(struct ut_layer_device_request *request)
{
    free(request->extensions);
    for (size_t i = 0; i < request->chain_copy_count; i++)
        free(request->chain_copies[i]);
}
