/* Writes timestamps, and copies of indirect arguments, into the program's command buffers. Where
 * Vulkan forbids one, it is deferred or shared. The other functions of timestamps.c are declared in
 * <utrace/vulkan.h> and interpose.h. */
#pragma once

#include <utrace/gpu.h>

/* Initialises the context that a device's command buffers record into. False on failure. */
bool ut_vk_recording_context_init(struct u_trace_context *recording_context);
