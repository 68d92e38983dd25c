/* Timeline semaphores: a poll of one waits for the GPU only if submitted work will signal it. */
#pragma once

#include "device.h"

void ut_layer_semaphore_add(struct ut_layer_device *device, VkSemaphore handle,
                            const VkSemaphoreCreateInfo *info);

/* These note the values that a submit will give to timeline semaphores. */
void ut_layer_note_signals(struct ut_layer_device *device, const VkSubmitInfo *info);
void ut_layer_note_signals2(struct ut_layer_device *device, const VkSubmitInfo2 *info);

/* Whether a semaphore that has `value` has no submitted work left to wait for. */
bool ut_layer_semaphore_is_idle(struct ut_layer_device *device, VkSemaphore handle, uint64_t value);
