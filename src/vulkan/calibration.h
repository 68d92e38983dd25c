/* Reads the GPU's counter and a CPU clock at the same moment. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "vulkan/functions.h"

struct ut_vk_calibrator {
    PFN_vkGetCalibratedTimestampsEXT get; /* NULL where the device cannot calibrate */
    VkDevice device;
    VkTimeDomainEXT cpu_domain;
    clockid_t cpu_clock;
};

struct ut_vk_calibration {
    uint64_t gpu_raw, cpu_ns;
};

void ut_vk_calibrator_init(struct ut_vk_calibrator *calibrator,
                           const struct u_trace_vk_device_params *params,
                           PFN_vkGetDeviceProcAddr get_device_proc_addr);

/* Takes a few readings and keeps the most precise. It takes no more once `cancelled` is true.
 * Returns false where all failed. Thread safe. */
bool ut_vk_calibrate(const struct ut_vk_calibrator *calibrator, const atomic_bool *cancelled,
                     struct ut_vk_calibration *result);
