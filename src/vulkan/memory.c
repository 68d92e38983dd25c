#include "vulkan/memory.h"

#include <stdlib.h>

#include "base/macros.h"
#include "base/settings.h"

#define SMALLEST_ALLOCATION 512u
#define SMALLEST_SLAB (64u << 10)
#define ALLOCATIONS_PER_SLAB                                             \
    4u /* for sizes between the smallest slab and the largest shared one \
        */
#define LARGEST_SHARED_SLAB (1u << 20)

/* One VkDeviceMemory, divided into allocations of one size. */
struct ut_vk_slab {
    struct ut_vk_slab *next;
    VkBuffer buffer;
    VkDeviceMemory memory;
    struct ut_vk_allocation allocations[];
};

void ut_vk_memory_init(struct ut_vk_memory *memory, const struct ut_vk_functions *vk,
                       const struct u_trace_vk_device_params *params)
{
    UT_VK_INSTANCE_FUNCTION(params, GetPhysicalDeviceMemoryProperties);
    *memory = (struct ut_vk_memory){
        .vk = vk,
        .device = params->device,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    GetPhysicalDeviceMemoryProperties(params->physical_device, &memory->properties);
}

static void destroy_slab(const struct ut_vk_memory *memory, struct ut_vk_slab *slab)
{
    memory->vk->DestroyBuffer(memory->device, slab->buffer, NULL);
    memory->vk->FreeMemory(memory->device, slab->memory, NULL);
    free(slab);
}

void ut_vk_memory_fini(struct ut_vk_memory *memory)
{
    while (memory->slabs) {
        struct ut_vk_slab *slab = memory->slabs;
        memory->slabs = slab->next;
        destroy_slab(memory, slab);
    }
}

/* Vulkan guarantees a coherent type; a cached one is far faster to read. */
static uint32_t choose_type(const VkPhysicalDeviceMemoryProperties *properties, uint32_t allowed)
{
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t uncached = UINT32_MAX;
    for (uint32_t i = 0; i < properties->memoryTypeCount; i++) {
        const VkMemoryPropertyFlags flags = properties->memoryTypes[i].propertyFlags;
        if (!(allowed >> i & 1) || (flags & needed) != needed ||
            flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD)
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return i;
        uncached = UT_MIN(uncached, i);
    }
    return uncached;
}

/* Returns the mapping, or NULL. The slab holds whatever was created either way. */
static char *create_slab_memory(const struct ut_vk_memory *memory, struct ut_vk_slab *slab,
                                uint32_t size)
{
    const struct ut_vk_functions *vk = memory->vk;
    const VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkBuffer buffer;
    if (vk->CreateBuffer(memory->device, &buffer_info, NULL, &buffer) != VK_SUCCESS)
        return NULL;
    slab->buffer = buffer;

    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(memory->device, buffer, &needs);
    const VkMemoryAllocateInfo memory_info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = choose_type(&memory->properties, needs.memoryTypeBits),
    };
    VkDeviceMemory backing;
    if (memory_info.memoryTypeIndex == UINT32_MAX ||
        vk->AllocateMemory(memory->device, &memory_info, NULL, &backing) != VK_SUCCESS)
        return NULL;
    slab->memory = backing;

    void *data;
    if (vk->BindBufferMemory(memory->device, buffer, backing, 0) != VK_SUCCESS ||
        vk->MapMemory(memory->device, backing, 0, VK_WHOLE_SIZE, 0, &data) != VK_SUCCESS)
        return NULL;
    return data;
}

static void add_slab(struct ut_vk_memory *memory, unsigned size_class)
{
    const uint32_t allocation_size = SMALLEST_ALLOCATION << size_class;
    const uint32_t size = allocation_size <= LARGEST_SHARED_SLAB / ALLOCATIONS_PER_SLAB
                              ? UT_MAX(allocation_size * ALLOCATIONS_PER_SLAB, SMALLEST_SLAB)
                              : allocation_size;
    if (size > ut_settings()->buffer_size - memory->allocated)
        return;

    const uint32_t count = size / allocation_size;
    struct ut_vk_slab *slab = calloc(1, sizeof(*slab) + count * sizeof(slab->allocations[0]));
    if (!slab)
        return;
    char *data = create_slab_memory(memory, slab, size);
    if (!data) {
        destroy_slab(memory, slab);
        return;
    }

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t offset = i * allocation_size;
        slab->allocations[i] = (struct ut_vk_allocation){
            .next = memory->unused[size_class],
            .buffer = slab->buffer,
            .offset = offset,
            .size = allocation_size,
            .data = data + offset,
        };
        memory->unused[size_class] = &slab->allocations[i];
    }
    slab->next = memory->slabs;
    memory->slabs = slab;
    memory->allocated += size;
}

static unsigned class_of(size_t size)
{
    unsigned size_class = 0;
    while (size_class < UT_VK_SIZE_CLASSES && SMALLEST_ALLOCATION << size_class < size)
        size_class++;
    return size_class;
}

struct ut_vk_allocation *ut_vk_memory_take(struct ut_vk_memory *memory, size_t size)
{
    unsigned size_class = class_of(size);
    if (size_class == UT_VK_SIZE_CLASSES)
        return NULL;

    pthread_mutex_lock(&memory->lock);
    if (!memory->unused[size_class])
        add_slab(memory, size_class);
    /* At the memory limit, a larger allocation is used instead. */
    while (!memory->unused[size_class] && size_class + 1 < UT_VK_SIZE_CLASSES)
        size_class++;
    struct ut_vk_allocation *allocation = memory->unused[size_class];
    if (allocation) {
        memory->unused[size_class] = allocation->next;
        allocation->next = NULL;
    }
    pthread_mutex_unlock(&memory->lock);
    return allocation;
}

void ut_vk_memory_release(struct ut_vk_memory *memory, struct ut_vk_allocation *allocations)
{
    if (!allocations)
        return;
    pthread_mutex_lock(&memory->lock);
    while (allocations) {
        struct ut_vk_allocation *allocation = allocations;
        struct ut_vk_allocation **unused = &memory->unused[class_of(allocation->size)];
        allocations = allocation->next;
        allocation->next = *unused;
        *unused = allocation;
    }
    pthread_mutex_unlock(&memory->lock);
}
