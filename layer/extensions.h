/* Adds what timing needs to the program's instance and devices. */
#pragma once

#include "instance.h"

/* A create info and the memory that it points to. It stays in place while it is used. */
struct ut_layer_device_request {
    VkDeviceCreateInfo info;
    VkPhysicalDeviceHostQueryResetFeatures host_reset;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables;
    VkPhysicalDeviceFeatures features;
    const char **extensions;
    void *chain_copies[4]; /* one for each feature that may be turned on */
    size_t chain_copy_count;
    bool has_creation_feedback;
    bool has_statistics, has_mesh_statistics, has_shader_statistics, inherits_queries;
};

/* Changes `info`, which is the caller's copy. Returns memory to free once it has been used. */
void *ut_layer_extend_instance(VkInstanceCreateInfo *info);

/* The caller sets `request->info` and zeroes the other members. What the device does not offer is
 * left out. */
void ut_layer_extend_device(struct ut_layer_device_request *request,
                            const struct ut_layer_instance *instance,
                            const struct ut_layer_gpu *gpu);

void ut_layer_device_request_fini(struct ut_layer_device_request *request);
