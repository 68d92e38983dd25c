#include "vulkan/calibration.h"

#include "base/macros.h"

#define MAX_TRIES 8
#define PRECISE_ENOUGH_NS 2000

/* The KHR extension has the same types and values as the EXT one, which all headers know. */
static const struct {
    const char *extension, *list_domains, *get;
} variants[] = {
    {"VK_KHR_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
     "vkGetCalibratedTimestampsKHR"},
    {"VK_EXT_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
     "vkGetCalibratedTimestampsEXT"},
};

static bool has_domain(const VkTimeDomainEXT *domains, uint32_t count, VkTimeDomainEXT wanted)
{
    for (uint32_t i = 0; i < count; i++) {
        if (domains[i] == wanted)
            return true;
    }
    return false;
}

static bool choose_domain(struct ut_vk_calibrator *calibrator,
                          const struct u_trace_vk_device_params *params, const char *list_name)
{
    const PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list =
        (PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)params->get_instance_proc_addr(
            params->instance, list_name);
    VkTimeDomainEXT domains[16];
    uint32_t count = UT_COUNT(domains);
    if (!list || list(params->physical_device, &count, domains) < 0 ||
        !has_domain(domains, count, VK_TIME_DOMAIN_DEVICE_EXT))
        return false;

    /* The trace's clock runs at the rate of this one; the raw clock drifts from it. */
    if (has_domain(domains, count, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT)) {
        calibrator->cpu_domain = VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
        calibrator->cpu_clock = CLOCK_MONOTONIC;
        return true;
    }
    calibrator->cpu_domain = VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT;
    calibrator->cpu_clock = CLOCK_MONOTONIC_RAW;
    return has_domain(domains, count, calibrator->cpu_domain);
}

void ut_vk_calibrator_init(struct ut_vk_calibrator *calibrator,
                           const struct u_trace_vk_device_params *params,
                           PFN_vkGetDeviceProcAddr get_device_proc_addr)
{
    *calibrator = (struct ut_vk_calibrator){.device = params->device};
    for (size_t i = 0; i < UT_COUNT(variants) && !calibrator->get; i++) {
        if (ut_vk_has_extension(params->create_info, variants[i].extension) &&
            choose_domain(calibrator, params, variants[i].list_domains))
            calibrator->get = (PFN_vkGetCalibratedTimestampsEXT)get_device_proc_addr(
                params->device, variants[i].get);
    }
}

bool ut_vk_calibrate(const struct ut_vk_calibrator *calibrator, const atomic_bool *cancelled,
                     struct ut_vk_calibration *result)
{
    const VkCalibratedTimestampInfoEXT domains[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, calibrator->cpu_domain},
    };
    uint64_t least_ns = UINT64_MAX;
    for (int i = 0; i < MAX_TRIES && least_ns > PRECISE_ENOUGH_NS && !*cancelled; i++) {
        uint64_t times[UT_COUNT(domains)];
        uint64_t deviation_ns;
        if (calibrator->get(calibrator->device, UT_COUNT(domains), domains, times, &deviation_ns) ==
                VK_SUCCESS &&
            deviation_ns < least_ns) {
            least_ns = deviation_ns;
            *result = (struct ut_vk_calibration){.gpu_raw = times[0], .cpu_ns = times[1]};
        }
    }
    return least_ns != UINT64_MAX;
}
