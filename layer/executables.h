/* The driver's figures for the shaders that it has compiled, such as their registers and spills,
 * from VK_KHR_pipeline_executable_properties. */
#pragma once

#include <utrace/cpu.h>

#include "device.h"

/* Has the driver keep them, for the caller's copy of any pipeline's create info. The caller frees
 * `*chain_copies` after using it. Returns whether the pipeline may then be asked. */
bool ut_layer_executables_request(void *info, void **chain_copies);

/* Writes an instant for each of the pipeline's shaders, now or once a recording has begun. This and
 * the functions below are thread safe. */
void ut_layer_executables_write(struct ut_layer_device *device, VkPipeline pipeline);

/* Writes those that wait, if anything records them, and frees them in any case. */
void ut_layer_executables_flush(struct ut_layer_device *device);

/* Call at each submit. */
static inline void ut_layer_executables_sample(struct ut_layer_device *device)
{
    if (UT_UNLIKELY(atomic_load_explicit(&device->unwritten_executables, memory_order_relaxed)) &&
        u_trace_cpu_enabled())
        ut_layer_executables_flush(device);
}
