/* The workload's Vulkan side. It loads the library itself, so that utrace starts without it. */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "base/clock.h"
#include "base/hash.h"
#include "doctor/vulkan_shader.h"
#include "doctor/workload.h"

/* clang-format off */
#define FUNCTIONS(F)                                                                              \
    F(AllocateCommandBuffers) F(AllocateDescriptorSets) F(AllocateMemory) F(BeginCommandBuffer)   \
    F(BindBufferMemory) F(CmdBindDescriptorSets) F(CmdBindPipeline) F(CmdDispatch)                \
    F(CmdPipelineBarrier) F(CmdResetQueryPool) F(CmdWriteTimestamp) F(CreateBuffer)               \
    F(CreateCommandPool) F(CreateComputePipelines) F(CreateDescriptorPool)                        \
    F(CreateDescriptorSetLayout) F(CreateDevice) F(CreateFence) F(CreatePipelineLayout)           \
    F(CreateQueryPool) F(CreateShaderModule) F(DestroyBuffer) F(DestroyCommandPool)               \
    F(DestroyDescriptorPool) F(DestroyDescriptorSetLayout) F(DestroyDevice) F(DestroyFence)       \
    F(DestroyInstance) F(DestroyPipeline) F(DestroyPipelineLayout) F(DestroyQueryPool)            \
    F(DestroyShaderModule) F(EndCommandBuffer) F(EnumeratePhysicalDevices) F(FreeMemory)          \
    F(GetBufferMemoryRequirements) F(GetDeviceQueue) F(GetPhysicalDeviceMemoryProperties)         \
    F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceProperties2)                                \
    F(GetPhysicalDeviceQueueFamilyProperties) F(GetQueryPoolResults) F(MapMemory) F(QueueSubmit)  \
    F(ResetCommandPool) F(ResetFences) F(UpdateDescriptorSets) F(WaitForFences)
/* clang-format on */

#define CALL(function, ...) check(vk.function(__VA_ARGS__), "vk" #function)
#define RESULTS_SIZE (UT_DOCTOR_RESULT_WORDS * sizeof(uint32_t))

enum {
    MAX_DEVICES = 32,
    MAX_FAMILIES = 32,
};

static struct {
#define DECLARE(name) PFN_vk##name name;
    FUNCTIONS(DECLARE)
    VkInstance instance;
    VkPhysicalDevice devices[MAX_DEVICES];
    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkFence fence;
    VkQueryPool queries;
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *results;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} vk;

static void check(VkResult result, const char *function)
{
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        ut_doctor_stop("no Vulkan driver is installed");
    if (result == VK_ERROR_DEVICE_LOST)
        ut_doctor_stop("the device was lost in %s", function);
    if (result < 0)
        ut_doctor_stop("%s failed with error %d", function, result);
}

static uint32_t load(void)
{
    void *library = dlopen("libvulkan.so.1", RTLD_NOW);
    PFN_vkGetInstanceProcAddr find = library ? dlsym(library, "vkGetInstanceProcAddr") : NULL;
    if (!find)
        ut_doctor_stop("cannot load Vulkan: %s", dlerror());
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "utrace doctor",
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    check(((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &vk.instance),
          "vkCreateInstance");
#define FIND(name) vk.name = (PFN_vk##name)find(vk.instance, "vk" #name);
    FUNCTIONS(FIND)
    uint32_t count = MAX_DEVICES;
    return vk.EnumeratePhysicalDevices(vk.instance, &count, vk.devices) < 0 ? 0 : count;
}

static void describe(VkPhysicalDevice physical, struct ut_doctor_device *device)
{
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES, .driverName = "driver"};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &driver};
    const VkPhysicalDeviceProperties *basic = &all.properties;
    vk.GetPhysicalDeviceProperties(physical, &all.properties);
    if (basic->apiVersion >= VK_API_VERSION_1_2)
        vk.GetPhysicalDeviceProperties2(physical, &all);
    snprintf(device->name, sizeof(device->name), "%s", basic->deviceName);
    snprintf(device->driver, sizeof(device->driver),
             "%.100s%s%.200s; Vulkan %u.%u.%u; device %04x:%04x, version 0x%x", driver.driverName,
             driver.driverInfo[0] ? ", " : "", driver.driverInfo,
             VK_VERSION_MAJOR(basic->apiVersion), VK_VERSION_MINOR(basic->apiVersion),
             VK_VERSION_PATCH(basic->apiVersion), basic->vendorID, basic->deviceID,
             basic->driverVersion);
    device->tick_ns = basic->limits.timestampPeriod;
}

/* Returns the first family that can compute and has timestamps; `*tick_bits` is 0 for none. */
static uint32_t choose_family(VkPhysicalDevice physical, uint32_t *tick_bits)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        *tick_bits =
            families[i].queueFlags & VK_QUEUE_COMPUTE_BIT ? families[i].timestampValidBits : 0;
        if (*tick_bits)
            return i;
    }
    return 0;
}

static void create_queue(VkPhysicalDevice physical, uint32_t family)
{
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue};
    CALL(CreateDevice, physical, &device, NULL, &vk.device);
    vk.GetDeviceQueue(vk.device, family, 0, &vk.queue);

    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = family};
    CALL(CreateCommandPool, vk.device, &pool, NULL, &vk.command_pool);
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = vk.command_pool,
                                            .commandBufferCount = 1};
    CALL(AllocateCommandBuffers, vk.device, &commands, &vk.commands);
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CALL(CreateFence, vk.device, &fence, NULL, &vk.fence);
    VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 1};
    CALL(CreateQueryPool, vk.device, &queries, NULL, &vk.queries);
}

/* Prefers the GPU's own memory, where atomics don't have to cross a bus. */
static uint32_t choose_memory_type(VkPhysicalDevice physical, uint32_t allowed)
{
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryPropertyFlags choices[] = {needed | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, needed};
    VkPhysicalDeviceMemoryProperties memory;
    vk.GetPhysicalDeviceMemoryProperties(physical, &memory);
    for (size_t choice = 0; choice < UT_COUNT(choices); choice++) {
        for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
            if (allowed >> type & 1 &&
                (memory.memoryTypes[type].propertyFlags & choices[choice]) == choices[choice])
                return type;
        }
    }
    ut_doctor_stop("it has no memory that the CPU can read");
}

static void create_results(VkPhysicalDevice physical)
{
    VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                 .size = RESULTS_SIZE,
                                 .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    CALL(CreateBuffer, vk.device, &buffer, NULL, &vk.buffer);
    VkMemoryRequirements needs;
    vk.GetBufferMemoryRequirements(vk.device, vk.buffer, &needs);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex =
                                       choose_memory_type(physical, needs.memoryTypeBits)};
    CALL(AllocateMemory, vk.device, &memory, NULL, &vk.memory);
    CALL(BindBufferMemory, vk.device, vk.buffer, vk.memory, 0);
    CALL(MapMemory, vk.device, vk.memory, 0, VK_WHOLE_SIZE, 0, &vk.results);
    memset(vk.results, 0, RESULTS_SIZE);
}

static void create_descriptors(void)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding binding = {
        .descriptorType = type, .descriptorCount = 1, .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &binding};
    CALL(CreateDescriptorSetLayout, vk.device, &layout, NULL, &vk.set_layout);
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    CALL(CreateDescriptorPool, vk.device, &pool, NULL, &vk.descriptor_pool);
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = vk.descriptor_pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &vk.set_layout};
    CALL(AllocateDescriptorSets, vk.device, &set, &vk.set);
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = vk.set,
                                  .descriptorCount = 1,
                                  .descriptorType = type,
                                  .pBufferInfo =
                                      &(VkDescriptorBufferInfo){vk.buffer, 0, VK_WHOLE_SIZE}};
    vk.UpdateDescriptorSets(vk.device, 1, &write, 0, NULL);
}

static void create_pipeline(void)
{
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &vk.set_layout};
    CALL(CreatePipelineLayout, vk.device, &layout, NULL, &vk.layout);
    VkShaderModuleCreateInfo shader = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = sizeof(ut_doctor_shader),
                                       .pCode = ut_doctor_shader};
    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = vk.layout};
    CALL(CreateShaderModule, vk.device, &shader, NULL, &pipeline.stage.module);
    CALL(CreateComputePipelines, vk.device, VK_NULL_HANDLE, 1, &pipeline, NULL, &vk.pipeline);
    vk.DestroyShaderModule(vk.device, pipeline.stage.module, NULL);
}

static void open_device(uint32_t index, struct ut_doctor_device *device)
{
    VkPhysicalDevice physical = vk.devices[index];
    describe(physical, device);
    uint32_t family = choose_family(physical, &device->tick_bits);
    if (!device->tick_bits)
        return;
    create_queue(physical, family);
    create_results(physical);
    create_descriptors();
    create_pipeline();
}

static void begin_commands(void)
{
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    CALL(ResetCommandPool, vk.device, vk.command_pool, 0);
    CALL(BeginCommandBuffer, vk.commands, &begin);
}

static struct ut_doctor_submit submit_and_wait(void)
{
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &vk.commands};
    CALL(EndCommandBuffer, vk.commands);
    struct ut_doctor_submit submit = {.from_ns = ut_boot_ns()};
    CALL(QueueSubmit, vk.queue, 1, &info, vk.fence);
    CALL(WaitForFences, vk.device, 1, &vk.fence, VK_TRUE, UINT64_MAX);
    submit.until_ns = ut_boot_ns();
    CALL(ResetFences, vk.device, 1, &vk.fence);
    return submit;
}

static struct ut_doctor_submit dispatch(const uint32_t *sizes, size_t count)
{
    begin_commands();
    vk.CmdBindPipeline(vk.commands, VK_PIPELINE_BIND_POINT_COMPUTE, vk.pipeline);
    vk.CmdBindDescriptorSets(vk.commands, VK_PIPELINE_BIND_POINT_COMPUTE, vk.layout, 0, 1, &vk.set,
                             0, NULL);
    for (size_t i = 0; i < count; i++) {
        const uint32_t rows = ut_doctor_rows(sizes[i]);
        vk.CmdDispatch(vk.commands, sizes[i] / rows, rows, 1);
    }
    VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT |
                                                VK_ACCESS_SHADER_READ_BIT |
                                                VK_ACCESS_SHADER_WRITE_BIT};
    vk.CmdPipelineBarrier(vk.commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                          VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
                          &to_host, 0, NULL, 0, NULL);
    return submit_and_wait();
}

static struct ut_doctor_submit read_clock(uint64_t *ticks)
{
    begin_commands();
    vk.CmdResetQueryPool(vk.commands, vk.queries, 0, 1);
    vk.CmdWriteTimestamp(vk.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, vk.queries, 0);
    struct ut_doctor_submit submit = submit_and_wait();
    CALL(GetQueryPoolResults, vk.device, vk.queries, 0, 1, sizeof(*ticks), ticks, sizeof(*ticks),
         VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    return submit;
}

static uint64_t take_results(void)
{
    uint64_t hash = ut_hash_bytes(vk.results, RESULTS_SIZE, 0);
    memset(vk.results, 0, RESULTS_SIZE);
    return hash;
}

static void close_device(void)
{
    vk.DestroyPipeline(vk.device, vk.pipeline, NULL);
    vk.DestroyPipelineLayout(vk.device, vk.layout, NULL);
    vk.DestroyDescriptorPool(vk.device, vk.descriptor_pool, NULL);
    vk.DestroyDescriptorSetLayout(vk.device, vk.set_layout, NULL);
    vk.DestroyBuffer(vk.device, vk.buffer, NULL);
    vk.FreeMemory(vk.device, vk.memory, NULL);
    vk.DestroyQueryPool(vk.device, vk.queries, NULL);
    vk.DestroyFence(vk.device, vk.fence, NULL);
    vk.DestroyCommandPool(vk.device, vk.command_pool, NULL);
    vk.DestroyDevice(vk.device, NULL);
    vk.DestroyInstance(vk.instance, NULL);
}

const struct ut_doctor_api ut_doctor_vulkan = {
    .name = "Vulkan",
    .load = load,
    .open = open_device,
    .dispatch = dispatch,
    .read_clock = read_clock,
    .take_results = take_results,
    .close = close_device,
};
