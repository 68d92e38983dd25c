/* VK_LAYER_TEST_fake_gpu: makes lavapipe look like hardware that it is not. For one device.
 *
 * Family 1 has no timestamps, and family 2 only transfers; both are the driver's one queue.
 *
 *     FAKE_BITS, FAKE_PERIOD_NS, FAKE_DRIFT_PPM   the counter
 *     FAKE_WRAP_MS        it first wraps this long after the first submit
 *     FAKE_CALIBRATION    "none", or "loose": 7 readings in 8 are 5 ms off, and say so
 *     FAKE_LOSE_AT        this submit, counting from 1, never runs, and the device is lost
 *     FAKE_LOSS_IN_SUBMIT that submit says so itself
 *     FAKE_FAIL_AT        this creation of an object that only a tracer needs fails
 *
 * vkDestroyDevice prints how often some commands were called. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vk_layer.h>

#define INSTANCE_HOOKS(X)          \
    X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceCalibrateableTimeDomainsEXT)

#define DEVICE_HOOKS(X)           \
    X(AllocateCommandBuffers)     \
    X(AllocateMemory)             \
    X(BeginCommandBuffer)         \
    X(BindBufferMemory)           \
    X(CmdCopyQueryPoolResults)    \
    X(CmdResetQueryPool)          \
    X(CmdWriteTimestamp)          \
    X(CreateCommandPool)          \
    X(CreateQueryPool)            \
    X(DestroyDevice)              \
    X(DeviceWaitIdle)             \
    X(GetCalibratedTimestampsEXT) \
    X(GetDeviceQueue)             \
    X(GetFenceStatus)             \
    X(GetQueryPoolResults)        \
    X(MapMemory)                  \
    X(QueueSubmit)                \
    X(ResetQueryPool)             \
    X(WaitForFences)

enum {
    FAMILY_COUNT = 3,
    TABLE_SIZE = 4096,
};

static struct {
    PFN_vkGetInstanceProcAddr get_instance_proc;
    PFN_vkGetDeviceProcAddr get_device_proc;
#define MEMBER(name) PFN_vk##name name;
    INSTANCE_HOOKS(MEMBER) DEVICE_HOOKS(MEMBER)
} next;

static struct {
    unsigned timestamps, resets, host_resets, copies;
    unsigned submits, batches, commands, calibrations, creations;
} count;

/* Results that the GPU copies are real times. The host rewrites them when a fence shows them. */
struct copy {
    VkCommandBuffer commands;
    uint64_t *results;
    uint32_t count;
    unsigned submit; /* 0 until it is submitted */
};

struct entry {
    uint64_t key, value;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct copy copies[TABLE_SIZE];
static struct entry table[TABLE_SIZE]; /* buffer: memory; memory: mapping; fence: submit */
static VkInstance instance;
static uint64_t epoch_ns;
static unsigned lost_from; /* the first submit that never ran, or 0 */

static double setting(const char *name, double otherwise)
{
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : otherwise;
}

static bool calibration_is(const char *kind)
{
    const char *text = getenv("FAKE_CALIBRATION");
    return text && strcmp(text, kind) == 0;
}

static uint64_t *entry_for(uint64_t key)
{
    for (size_t i = 0; i < TABLE_SIZE; i++) {
        if (table[i].key == key || !table[i].key) {
            table[i].key = key;
            return &table[i].value;
        }
    }
    abort();
}

static void remember(uint64_t key, uint64_t value)
{
    pthread_mutex_lock(&lock);
    *entry_for(key) = value;
    pthread_mutex_unlock(&lock);
}

static unsigned add_one(unsigned *counter)
{
    return __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

/* Lavapipe's timestamps are CLOCK_MONOTONIC. */
static uint64_t fake_ticks(uint64_t ns)
{
    const double elapsed_ns = (double)(int64_t)(ns - epoch_ns) - setting("FAKE_WRAP_MS", -1) * 1e6;
    const double ticks =
        elapsed_ns * (1 + setting("FAKE_DRIFT_PPM", 0) * 1e-6) / setting("FAKE_PERIOD_NS", 1);
    return (uint64_t)(int64_t)ticks & UINT64_MAX >> (64 - (int)setting("FAKE_BITS", 64));
}

static void VKAPI_CALL GetPhysicalDeviceProperties(VkPhysicalDevice device,
                                                   VkPhysicalDeviceProperties *properties)
{
    next.GetPhysicalDeviceProperties(device, properties);
    properties->limits.timestampPeriod = (float)setting("FAKE_PERIOD_NS", 1);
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
    all[2].queueFlags = VK_QUEUE_TRANSFER_BIT;
    if (!families || *family_count > FAMILY_COUNT)
        *family_count = FAMILY_COUNT;
    if (families)
        memcpy(families, all, *family_count * sizeof(*families));
}

static VkResult VKAPI_CALL GetPhysicalDeviceCalibrateableTimeDomainsEXT(VkPhysicalDevice device,
                                                                        uint32_t *domain_count,
                                                                        VkTimeDomainEXT *domains)
{
    if (!calibration_is("none"))
        return next.GetPhysicalDeviceCalibrateableTimeDomainsEXT(device, domain_count, domains);
    *domain_count = 0;
    return VK_SUCCESS;
}

static VkResult VKAPI_CALL GetCalibratedTimestampsEXT(VkDevice device, uint32_t domain_count,
                                                      const VkCalibratedTimestampInfoEXT *domains,
                                                      uint64_t *times, uint64_t *deviation_ns)
{
    (void)device;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    const bool is_good = add_one(&count.calibrations) % 8 == 3;
    const uint64_t error_ns = calibration_is("loose") && !is_good ? 5000000 : 0;
    *deviation_ns = error_ns + (calibration_is("loose") ? 50000 : 1);
    for (uint32_t i = 0; i < domain_count; i++)
        times[i] =
            domains[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT ? fake_ticks(ns + error_ns) : ns;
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
    return __atomic_load_n(&count.commands, __ATOMIC_RELAXED) &&
           add_one(&count.creations) == setting("FAKE_FAIL_AT", 0);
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
    return should_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY
                         : next.CreateQueryPool(device, info, allocator, pool);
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

static VkResult VKAPI_CALL BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                                            VkDeviceSize offset)
{
    remember((uint64_t)buffer, (uint64_t)memory);
    return next.BindBufferMemory(device, buffer, memory, offset);
}

static VkResult VKAPI_CALL MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                                     VkDeviceSize size, VkMemoryMapFlags flags, void **data)
{
    const VkResult result = next.MapMemory(device, memory, offset, size, flags, data);
    remember((uint64_t)memory, (uintptr_t)*data);
    return result;
}

static VkResult VKAPI_CALL BeginCommandBuffer(VkCommandBuffer commands,
                                              const VkCommandBufferBeginInfo *info)
{
    add_one(&count.commands);
    return next.BeginCommandBuffer(commands, info);
}

static void VKAPI_CALL CmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                                         VkQueryPool pool, uint32_t query)
{
    add_one(&count.timestamps);
    next.CmdWriteTimestamp(commands, stage, pool, query);
}

static void VKAPI_CALL CmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                                         uint32_t query_count)
{
    add_one(&count.resets);
    next.CmdResetQueryPool(commands, pool, first, query_count);
}

static void VKAPI_CALL ResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first,
                                      uint32_t query_count)
{
    add_one(&count.host_resets);
    next.ResetQueryPool(device, pool, first, query_count);
}

static void VKAPI_CALL CmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool,
                                               uint32_t first, uint32_t query_count,
                                               VkBuffer buffer, VkDeviceSize offset,
                                               VkDeviceSize stride, VkQueryResultFlags flags)
{
    add_one(&count.copies);
    pthread_mutex_lock(&lock);
    struct copy *copy = copies;
    while (copy->commands) {
        if (++copy == copies + TABLE_SIZE)
            abort();
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds handles and addresses alike */
    uint64_t *results = (uint64_t *)(uintptr_t)(*entry_for(*entry_for((uint64_t)buffer)) + offset);
    *copy = (struct copy){commands, results, query_count, 0};
    pthread_mutex_unlock(&lock);
    next.CmdCopyQueryPoolResults(commands, pool, first, query_count, buffer, offset, stride, flags);
}

/* Under the lock, as lavapipe uses its queue here. */
static VkResult VKAPI_CALL GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first,
                                               uint32_t query_count, size_t size, void *data,
                                               VkDeviceSize stride, VkQueryResultFlags flags)
{
    uint64_t *results = data;
    pthread_mutex_lock(&lock);
    const VkResult result =
        next.GetQueryPoolResults(device, pool, first, query_count, size, data, stride, flags);
    for (uint32_t i = 0; i < query_count; i++)
        results[i] = fake_ticks(results[i]);
    pthread_mutex_unlock(&lock);
    return result;
}

static VkResult VKAPI_CALL DeviceWaitIdle(VkDevice device)
{
    pthread_mutex_lock(&lock);
    const VkResult result = next.DeviceWaitIdle(device);
    pthread_mutex_unlock(&lock);
    return result;
}

static void note_submitted(const VkSubmitInfo *batch)
{
    for (uint32_t i = 0; i < batch->commandBufferCount; i++) {
        for (struct copy *copy = copies; copy < copies + TABLE_SIZE; copy++) {
            if (copy->commands == batch->pCommandBuffers[i] && !copy->submit)
                copy->submit = count.submits;
        }
    }
}

static VkResult VKAPI_CALL QueueSubmit(VkQueue queue, uint32_t batch_count,
                                       const VkSubmitInfo *batches, VkFence fence)
{
    pthread_mutex_lock(&lock);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (count.submits++ == 0)
        epoch_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    count.batches += batch_count;
    if (!lost_from && batch_count && count.batches == setting("FAKE_LOSE_AT", 0))
        lost_from = count.submits;
    if (fence)
        *entry_for((uint64_t)fence) = count.submits;

    VkResult result = getenv("FAKE_LOSS_IN_SUBMIT") ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    if (!lost_from) {
        for (uint32_t i = 0; i < batch_count; i++)
            note_submitted(&batches[i]);
        result = next.QueueSubmit(queue, batch_count, batches, fence);
    }
    pthread_mutex_unlock(&lock);
    return result;
}

static bool is_lost(VkFence fence)
{
    pthread_mutex_lock(&lock);
    const bool lost = lost_from && *entry_for((uint64_t)fence) >= lost_from;
    pthread_mutex_unlock(&lock);
    return lost;
}

static VkResult saw_fence(VkFence fence, VkResult result)
{
    pthread_mutex_lock(&lock);
    const uint64_t submit = result == VK_SUCCESS ? *entry_for((uint64_t)fence) : 0;
    for (struct copy *copy = copies; copy < copies + TABLE_SIZE; copy++) {
        if (!copy->submit || copy->submit > submit)
            continue;
        for (uint32_t i = 0; i < copy->count; i++)
            copy->results[i] = fake_ticks(copy->results[i]);
        *copy = (struct copy){0};
    }
    pthread_mutex_unlock(&lock);
    return result;
}

static VkResult VKAPI_CALL WaitForFences(VkDevice device, uint32_t fence_count,
                                         const VkFence *fences, VkBool32 all, uint64_t timeout_ns)
{
    if (is_lost(fences[0]))
        return VK_ERROR_DEVICE_LOST;
    return saw_fence(fences[0], next.WaitForFences(device, fence_count, fences, all, timeout_ns));
}

static VkResult VKAPI_CALL GetFenceStatus(VkDevice device, VkFence fence)
{
    return is_lost(fence) ? VK_ERROR_DEVICE_LOST
                          : saw_fence(fence, next.GetFenceStatus(device, fence));
}

static void VKAPI_CALL DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator)
{
    printf("calls timestamps=%u resets=%u copies=%u submits=%u command_buffers=%u calibrations=%u "
           "creations=%u host_resets=%u\n",
           count.timestamps, count.resets, count.copies, count.submits, count.commands,
           count.calibrations, count.creations, count.host_resets);
    next.DestroyDevice(device, allocator);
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
    return result;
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
    const VkResult result = ((PFN_vkCreateDevice)next.get_instance_proc(
        instance, "vkCreateDevice"))(physical_device, &real, allocator, device);
    if (result != VK_SUCCESS)
        return result;
#define LOAD_DEVICE(name) next.name = (PFN_vk##name)next.get_device_proc(*device, "vk" #name);
    DEVICE_HOOKS(LOAD_DEVICE)
    return result;
}

#define OFFER(name)                      \
    if (strcmp(wanted, "vk" #name) == 0) \
        return (PFN_vkVoidFunction)(name);

static PFN_vkVoidFunction VKAPI_CALL GetDeviceProcAddr(VkDevice device, const char *wanted)
{
    OFFER(GetDeviceProcAddr)
    DEVICE_HOOKS(OFFER)
    if (strcmp(wanted, "vkGetCalibratedTimestampsKHR") == 0)
        return (PFN_vkVoidFunction)GetCalibratedTimestampsEXT;
    return next.get_device_proc(device, wanted);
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

VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    return VK_SUCCESS;
}
