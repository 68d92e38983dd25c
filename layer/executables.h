/* The driver's figures for the shaders that it has compiled, such as their registers and spills,
 * from VK_KHR_pipeline_executable_properties. */
#pragma once

#include "device.h"

/* Has the driver keep them, for the caller's copy of any pipeline's create info. The caller frees
 * `*chain_copies` after using it. Returns whether the pipeline may then be asked. */
bool ut_layer_executables_request(void *info, void **chain_copies);

/* Writes an instant for each of the pipeline's shaders. Thread safe. */
void ut_layer_executables_write(struct ut_layer_device *device, VkPipeline pipeline);
