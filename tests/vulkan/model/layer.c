/* VK_LAYER_TEST_fake_gpu: the loader interface, the device's properties, submits and queries. */
#include "layer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "counter.h"
#include "settings.h"

enum {
    FAMILY_COUNT = 3,
    TABLE_SIZE = 1 << 16,
};

struct next_layer next;
struct call_counts count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VkInstance instance;
static _Atomic bool device_is_lost, device_is_destroyed;

void **object_data(uint64_t handle)
{
    static struct {
        _Atomic uint64_t handle;
        void *data;
    } table[TABLE_SIZE];
    for (size_t i = 0; i < TABLE_SIZE; i++) {
        const size_t index = (handle / 16 + i) % TABLE_SIZE;
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&table[index].handle, &found, handle) || found == handle)
            return &table[index].data;
    }
    abort();
}

bool names_function(const char *wanted, const char *name)
{
    const size_t size = strlen(name);
    if (strncmp(wanted + 2, name, size) != 0)
        return false;
    const char *suffix = wanted + 2 + size;
    return !*suffix || strcmp(suffix, "KHR") == 0 || strcmp(suffix, "EXT") == 0;
}

/* 0 where the device keeps lavapipe's identity. */
static VkDriverId driver_id(void)
{
    if (setting_is("FAKE_MODEL", "tiler"))
        return (VkDriverId)setting("FAKE_DRIVER_ID", VK_DRIVER_ID_MESA_TURNIP);
    if (setting_is("FAKE_MODEL", "pipelined"))
        return (VkDriverId)setting("FAKE_DRIVER_ID", VK_DRIVER_ID_MESA_RADV);
    return 0;
}

static void describe(VkPhysicalDeviceProperties *properties)
{
    properties->limits.timestampPeriod = (float)setting("FAKE_PERIOD_NS", 1);
    if (!driver_id())
        return;
    const bool is_tiler = setting_is("FAKE_MODEL", "tiler");
    properties->vendorID = (uint32_t)setting("FAKE_VENDOR_ID", is_tiler ? 0x5143 : 0x1002);
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    snprintf(properties->deviceName, sizeof(properties->deviceName), "Model of a %s",
             is_tiler ? "tiler" : "pipelined GPU");
}

static void VKAPI_CALL GetPhysicalDeviceProperties(VkPhysicalDevice device,
                                                   VkPhysicalDeviceProperties *properties)
{
    next.GetPhysicalDeviceProperties(device, properties);
    describe(properties);
}

static void VKAPI_CALL GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                                    VkPhysicalDeviceProperties2 *properties)
{
    next.GetPhysicalDeviceProperties2(device, properties);
    describe(&properties->properties);
    for (VkBaseOutStructure *link = properties->pNext; link && driver_id(); link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES)
            ((VkPhysicalDeviceDriverProperties *)link)->driverID = driver_id();
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES)
            ((VkPhysicalDeviceVulkan12Properties *)link)->driverID = driver_id();
    }
}

static void VKAPI_CALL GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device,
                                                              uint32_t *family_count,
                                                              VkQueueFamilyProperties *families)
{
    VkQueueFamilyProperties all[FAMILY_COUNT];
    next.GetPhysicalDeviceQueueFamilyProperties(device, &(uint32_t){1}, all);
    all[0].timestampValidBits = (uint32_t)setting("FAKE_BITS", 64);
    all[1] = all[2] = all[0];
    all[1].timestampValidBits = 0;
    const char *wanted = getenv("FAKE_FAMILIES");
    all[2].queueFlags =
        wanted && strcmp(wanted, "compute") == 0 ? VK_QUEUE_COMPUTE_BIT : VK_QUEUE_TRANSFER_BIT;
    const uint32_t offered = wanted ? FAMILY_COUNT : 1;
    if (!families || *family_count > offered)
        *family_count = offered;
    if (families)
        memcpy(families, all, *family_count * sizeof(*families));
}

static VkResult VKAPI_CALL GetPhysicalDeviceCalibrateableTimeDomainsEXT(VkPhysicalDevice device,
                                                                        uint32_t *domain_count,
                                                                        VkTimeDomainEXT *domains)
{
    if (!setting_is("FAKE_CALIBRATION", "none"))
        return next.GetPhysicalDeviceCalibrateableTimeDomainsEXT(device, domain_count, domains);
    *domain_count = 0;
    return VK_SUCCESS;
}

/* With FAKE_STUCK_IN, a call on a thread other than the main one returns only when the device has
 * been destroyed, and a call that follows is an error. Returns whether it was stuck. */
static bool stick_in(const char *call)
{
    if (!getenv("FAKE_STUCK_IN") || gettid() == getpid())
        return false;
    if (device_is_destroyed)
        abort();
    if (!setting_is("FAKE_STUCK_IN", call))
        return false;
    while (!device_is_destroyed)
        usleep(1000);
    puts("the stuck call returns");
    return true;
}

static VkResult VKAPI_CALL GetCalibratedTimestampsEXT(VkDevice device, uint32_t domain_count,
                                                      const VkCalibratedTimestampInfoEXT *domains,
                                                      uint64_t *times, uint64_t *deviation_ns)
{
    (void)device;
    const bool is_loose = setting_is("FAKE_CALIBRATION", "loose");
    const uint64_t error_ns = ++count.calibrations % 8 != 3 && is_loose ? 5000000 : 0;
    *deviation_ns = error_ns + (is_loose ? 50000 : 1);
    stick_in("calibration");
    pthread_mutex_lock(&lock);
    const uint64_t ns = monotonic_ns();
    for (uint32_t i = 0; i < domain_count; i++)
        times[i] = domains[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT
                       ? counter_for_calibration(ns + error_ns)
                       : ns;
    pthread_mutex_unlock(&lock);
    return VK_SUCCESS;
}

static void VKAPI_CALL GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index,
                                      VkQueue *queue)
{
    (void)family;
    next.GetDeviceQueue(device, 0, index, queue);
}

/* The program has made all that it needs by its first vkBeginCommandBuffer. */
static bool should_fail(void)
{
    return count.commands && ++count.creations == setting("FAKE_FAIL_AT", 0);
}

static VkResult VKAPI_CALL CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                             const VkAllocationCallbacks *allocator,
                                             VkCommandPool *pool)
{
    VkCommandPoolCreateInfo real = *info;
    real.queueFamilyIndex = 0;
    return should_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                         : next.CreateCommandPool(device, &real, allocator, pool);
}

static VkResult VKAPI_CALL CreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info,
                                           const VkAllocationCallbacks *allocator,
                                           VkQueryPool *pool)
{
    const VkResult result = should_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                                          : next.CreateQueryPool(device, info, allocator, pool);
    if (result == VK_SUCCESS)
        *object_data((uint64_t)*pool) = info->queryType == VK_QUERY_TYPE_TIMESTAMP
                                            ? calloc(info->queryCount, sizeof(struct query))
                                            : NULL;
    return result;
}

static VkResult VKAPI_CALL AllocateCommandBuffers(VkDevice device,
                                                  const VkCommandBufferAllocateInfo *info,
                                                  VkCommandBuffer *commands)
{
    return should_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                         : next.AllocateCommandBuffers(device, info, commands);
}

static VkResult VKAPI_CALL AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkDeviceMemory *memory)
{
    return should_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                         : next.AllocateMemory(device, info, allocator, memory);
}

static void VKAPI_CALL ResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first,
                                      uint32_t query_count)
{
    struct query *queries = *object_data((uint64_t)pool);
    count.host_resets++;
    pthread_mutex_lock(&lock);
    if (queries)
        memset(queries + first, 0, query_count * sizeof(*queries));
    pthread_mutex_unlock(&lock);
    next.ResetQueryPool(device, pool, first, query_count);
}

static void block(void)
{
    if (getenv("FAKE_BLOCK_MS"))
        usleep((useconds_t)setting("FAKE_BLOCK_MS", 0) * 1000);
}

/* Lavapipe has neither of these two. */
static VkResult VKAPI_CALL WaitForPresent(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                                          uint64_t timeout_ns)
{
    (void)device, (void)swapchain, (void)id, (void)timeout_ns;
    block();
    return VK_SUCCESS;
}

static VkResult VKAPI_CALL WaitForPresent2(VkDevice device, VkSwapchainKHR swapchain,
                                           const void *info)
{
    (void)info;
    return WaitForPresent(device, swapchain, 0, 0);
}

static VkResult VKAPI_CALL GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first,
                                               uint32_t query_count, size_t size, void *data,
                                               VkDeviceSize stride, VkQueryResultFlags flags)
{
    const struct query *queries = *object_data((uint64_t)pool);
    if (stick_in("queries"))
        return VK_NOT_READY;
    if (gettid() == getpid())
        block();
    if (!queries)
        return next.GetQueryPoolResults(device, pool, first, query_count, size, data, stride,
                                        flags);
    for (;; usleep(100)) {
        bool all_available = true;
        pthread_mutex_lock(&lock);
        for (uint32_t i = 0; i < query_count; i++) {
            const struct query *query = &queries[first + i];
            const bool available = query->available_ns && query->available_ns <= monotonic_ns();
            query_store_result(query, available, flags, (char *)data + i * stride);
            all_available &= available;
        }
        pthread_mutex_unlock(&lock);
        if (all_available || !(flags & VK_QUERY_RESULT_WAIT_BIT))
            return all_available ? VK_SUCCESS : VK_NOT_READY;
    }
}

/* Runs the commands on the model, and frees their list. False where the device is lost. */
static bool run_on_model(VkQueue queue, uint32_t batch_count, struct command_list *list,
                         VkFence fence)
{
    count.submits++;
    count.batches += batch_count;
    if (batch_count && count.batches == (unsigned)setting("FAKE_LOSE_AT", 0))
        device_is_lost = true;
    if (fence) /* marks a fence that will never signal */
        *object_data((uint64_t)fence) = device_is_lost ? &next : NULL;
    if (!device_is_lost && list->count) {
        pthread_mutex_lock(&lock);
        const uint64_t end_ns = gpu_run(list, monotonic_ns());
        pthread_mutex_unlock(&lock);
        delay_queue(queue, end_ns);
    }
    free(list->commands);
    return !device_is_lost;
}

static VkResult result_of_lost_submit(void)
{
    return getenv("FAKE_LOSS_IN_SUBMIT") ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult VKAPI_CALL QueueSubmit(VkQueue queue, uint32_t batch_count,
                                       const VkSubmitInfo *batches, VkFence fence)
{
    struct command_list list = {0};
    for (uint32_t i = 0; i < batch_count; i++) {
        for (uint32_t j = 0; j < batches[i].commandBufferCount; j++)
            commands_append_to(&list, batches[i].pCommandBuffers[j]);
    }
    return run_on_model(queue, batch_count, &list, fence)
               ? next.QueueSubmit(queue, batch_count, batches, fence)
               : result_of_lost_submit();
}

static VkResult VKAPI_CALL QueueSubmit2(VkQueue queue, uint32_t batch_count,
                                        const VkSubmitInfo2 *batches, VkFence fence)
{
    struct command_list list = {0};
    for (uint32_t i = 0; i < batch_count; i++) {
        for (uint32_t j = 0; j < batches[i].commandBufferInfoCount; j++)
            commands_append_to(&list, batches[i].pCommandBufferInfos[j].commandBuffer);
    }
    return run_on_model(queue, batch_count, &list, fence)
               ? next.QueueSubmit2(queue, batch_count, batches, fence)
               : result_of_lost_submit();
}

static bool is_lost(VkFence fence)
{
    return device_is_lost && *object_data((uint64_t)fence) == &next;
}

static VkResult VKAPI_CALL WaitForFences(VkDevice device, uint32_t fence_count,
                                         const VkFence *fences, VkBool32 all, uint64_t timeout_ns)
{
    if (stick_in("fence"))
        return VK_SUCCESS;
    return is_lost(fences[0]) ? VK_ERROR_DEVICE_LOST
                              : next.WaitForFences(device, fence_count, fences, all, timeout_ns);
}

static VkResult VKAPI_CALL GetFenceStatus(VkDevice device, VkFence fence)
{
    return is_lost(fence) ? VK_ERROR_DEVICE_LOST : next.GetFenceStatus(device, fence);
}

static void VKAPI_CALL DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator)
{
    if (getenv("FAKE_COUNT_CALLS"))
        printf("calls timestamps=%u resets=%u copies=%u submits=%u command_buffers=%u "
               "calibrations=%u creations=%u host_resets=%u timestamps_in_passes=%u barriers=%u\n",
               count.timestamps, count.resets, count.copies, count.submits, count.commands,
               count.calibrations, count.creations, count.host_resets, count.timestamps_in_passes,
               count.barriers);
    delay_fini(device);
    commands_fini(device);
    next.DestroyDevice(device, allocator);
    device_is_destroyed = true;
    if (getenv("FAKE_STUCK_IN"))
        usleep(200000); /* lets the stuck thread run on before the process ends */
}

/* The loader's two structures start alike. */
static void *find_link(const void *chain, VkStructureType type)
{
    const VkLayerInstanceCreateInfo *link = chain;
    while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
        link = link->pNext;
    return (void *)link;
}

static VkResult VKAPI_CALL CreateInstance(const VkInstanceCreateInfo *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkInstance *created)
{
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next.get_instance_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const VkResult result =
        ((PFN_vkCreateInstance)next.get_instance_proc(NULL, "vkCreateInstance"))(info, allocator,
                                                                                 created);
    if (result != VK_SUCCESS)
        return result;
    instance = *created;
#define LOAD_INSTANCE(name) next.name = (PFN_vk##name)next.get_instance_proc(instance, "vk" #name);
    INSTANCE_HOOKS(LOAD_INSTANCE)
    if (!next.GetPhysicalDeviceProperties2)
        next.GetPhysicalDeviceProperties2 =
            (PFN_vkGetPhysicalDeviceProperties2)next.get_instance_proc(
                instance, "vkGetPhysicalDeviceProperties2KHR");
    return result;
}

static PFN_vkVoidFunction load(VkDevice device, const char *name)
{
    PFN_vkVoidFunction function = NULL;
    for (const char *const *suffix = (const char *[]){"", "KHR", "EXT", NULL}; *suffix && !function;
         suffix++) {
        char full_name[100];
        snprintf(full_name, sizeof(full_name), "vk%s%s", name, *suffix);
        function = next.get_device_proc(device, full_name);
    }
    return function;
}

static VkResult VKAPI_CALL CreateDevice(VkPhysicalDevice physical_device,
                                        const VkDeviceCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next.get_device_proc = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkDeviceQueueCreateInfo queue = info->pQueueCreateInfos[0];
    VkDeviceCreateInfo real = *info;
    queue.queueFamilyIndex = 0;
    real.pQueueCreateInfos = &queue;
    const char *extensions[256] = {VK_KHR_TIMELINE_SEMAPHORE_EXTENSION_NAME};
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        extensions[i + 1] = info->ppEnabledExtensionNames[i];
    real.ppEnabledExtensionNames = extensions;
    real.enabledExtensionCount++;
    const VkResult result = ((PFN_vkCreateDevice)next.get_instance_proc(
        instance, "vkCreateDevice"))(physical_device, &real, allocator, device);
    if (result != VK_SUCCESS)
        return result;
#define LOAD_DEVICE(name) next.name = (PFN_vk##name)load(*device, #name);
    DEVICE_HOOKS(LOAD_DEVICE)
    COMMAND_HOOKS(LOAD_DEVICE)
    OWN_CALLS(LOAD_DEVICE)
    counter_init(monotonic_ns());
    commands_init(*device);
    delay_init(*device);
    return result;
}

static PFN_vkVoidFunction VKAPI_CALL GetDeviceProcAddr(VkDevice device, const char *wanted)
{
    OFFER(GetDeviceProcAddr)
    if (getenv("FAKE_BLOCK_MS")) {
        OFFER(WaitForPresent)
        OFFER(WaitForPresent2)
    }
    const PFN_vkVoidFunction real = next.get_device_proc(device, wanted);
    if (!real)
        return NULL;
    DEVICE_HOOKS(OFFER)
    if (strcmp(wanted, "vkGetCalibratedTimestampsKHR") == 0)
        return (PFN_vkVoidFunction)GetCalibratedTimestampsEXT;
    const PFN_vkVoidFunction hook = commands_hook(wanted);
    return hook ? hook : real;
}

static PFN_vkVoidFunction VKAPI_CALL GetInstanceProcAddr(VkInstance handle, const char *wanted)
{
    OFFER(GetInstanceProcAddr)
    OFFER(CreateInstance)
    OFFER(CreateDevice)
    INSTANCE_HOOKS(OFFER)
    if (strcmp(wanted, "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR") == 0)
        return (PFN_vkVoidFunction)GetPhysicalDeviceCalibrateableTimeDomainsEXT;
    return next.get_instance_proc(handle, wanted);
}

__attribute__((visibility("default"))) VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    return VK_SUCCESS;
}
