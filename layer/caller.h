/* Tells the program's calls from those of utrace's own Vulkan back end, in a program that uses it.
 *
 * That back end sits above the layer and may be another copy of the library. It finds the two
 * functions below through vkGetDeviceProcAddr; vulkan/interpose.h describes its side. */
#pragma once

#include <stdbool.h>

#include "vulkan_api.h"

/* While it is set, the calling thread's calls are forwarded untraced. */
extern _Thread_local bool ut_layer_caller_is_tracer;

VKAPI_ATTR void VKAPI_CALL ut_layer_SetInternalCallsUTRACE(VkBool32 on);
VKAPI_ATTR void VKAPI_CALL ut_layer_SetSubmissionIdUTRACE(uint64_t id);

/* The `submission_id` callback of struct ut_vk_interposer. */
uint64_t ut_layer_callers_submission_id(void);
