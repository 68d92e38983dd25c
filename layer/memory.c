#include "memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utrace/cpu.h>

#include "base/clock.h"
#include "base/keep_errno.h"
#include "model/gpu_memory.h"
#include "physical_device.h"

/* Asking for the budget takes a system call. */
#define SAMPLE_INTERVAL_NS (100 * UT_NS_PER_MS)

#define NAME_SIZE 128

/* Allocations come first, since the others refer to them. */
enum table {
    ALLOCATIONS,
    BUFFERS,
    IMAGES,
    TABLE_COUNT
};

struct object {
    uint64_t id;
    uint64_t allocation_id; /* of a buffer or an image; 0 until it is bound */
    VkDeviceSize size;
    uint32_t heap;
    bool holds_memory;
    char kind[64], name[NAME_SIZE];
};

struct heap {
    VkDeviceSize allocated;
    bool is_used;
};

struct ut_layer_memory {
    PFN_vkGetImageMemoryRequirements get_image_requirements;
    PFN_vkGetPhysicalDeviceMemoryProperties2 get_budget; /* NULL where the driver tells none */
    VkPhysicalDeviceMemoryProperties properties;
    unsigned number; /* the lowest that no other device of the process had */
    _Atomic uint64_t next_sample_ns;

    /* Events are written under this lock, so that their times are in the order of the changes. */
    pthread_mutex_t lock;
    struct ut_map tables[TABLE_COUNT];
    struct heap heaps[VK_MAX_MEMORY_HEAPS];
    bool has_unwritten_objects;
};

static _Atomic uint64_t numbers_in_use;

/* Devices past the 63rd share the last number. */
static unsigned claim_number(void)
{
    unsigned number = 0;
    while (number < 63 && atomic_fetch_or(&numbers_in_use, UINT64_C(1) << number) >> number & 1)
        number++;
    return number;
}

void ut_layer_memory_init(struct ut_layer_device *device, const struct ut_layer_instance *instance)
{
    struct ut_layer_memory *memory = device->memory = calloc(1, sizeof(*memory));
    if (!memory) {
        ut_interpose_out_of_memory();
        return;
    }
    pthread_mutex_init(&memory->lock, NULL);
    memory->number = claim_number();
    memory->get_image_requirements = (PFN_vkGetImageMemoryRequirements)device->next_get_proc_addr(
        device->handle, "vkGetImageMemoryRequirements");
    instance->next.GetPhysicalDeviceMemoryProperties(device->gpu.handle, &memory->properties);
    if (ut_layer_gpu_offers(instance, device->gpu.handle, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
        memory->get_budget = instance->api_version >= VK_API_VERSION_1_1
                                 ? instance->next.GetPhysicalDeviceMemoryProperties2
                                 : instance->next.GetPhysicalDeviceMemoryProperties2KHR;
}

static void write_counter(const struct ut_layer_device *device, const char *prefix, uint32_t heap,
                          VkDeviceSize bytes)
{
    if (!u_trace_cpu_enabled())
        return;
    const struct ut_layer_memory *memory = device->memory;
    const bool is_local =
        memory->properties.memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT;
    char name[2 * VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    const int size =
        snprintf(name, sizeof(name), "%s%s heap %u, %s", prefix, is_local ? "device" : "host", heap,
                 device->gpu.properties.deviceName);
    if (memory->number)
        (void)snprintf(name + size, sizeof(name) - (size_t)size, ", device %u", memory->number + 1);
    u_trace_counter_set(name, (double)bytes);
}

static void write_heap(const struct ut_layer_device *device, uint32_t heap)
{
    write_counter(device, UT_HEAP_COUNTER_PREFIX, heap, device->memory->heaps[heap].allocated);
}

static void write_budgets(const struct ut_layer_device *device)
{
    const struct ut_layer_memory *memory = device->memory;
    if (!memory->get_budget || !u_trace_cpu_enabled())
        return;
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budget};
    memory->get_budget(device->gpu.handle, &all);
    for (uint32_t heap = 0; heap < VK_MAX_MEMORY_HEAPS; heap++) {
        if (memory->heaps[heap].is_used && budget.heapBudget[heap])
            write_counter(device, UT_BUDGET_COUNTER_PREFIX, heap, budget.heapBudget[heap]);
    }
}

static void write_object(struct ut_layer_memory *memory, const struct object *object)
{
    if (!object->holds_memory)
        return;
    memory->has_unwritten_objects |= !u_trace_cpu_enabled();
    U_TRACE_INSTANT_WITH((U_TRACE_ROLE(ALLOCATE), U_TRACE_ID("id", object->id),
                          U_TRACE_BYTES("bytes", object->size), U_TRACE_TEXT("kind", object->kind),
                          U_TRACE_TEXT("debug_name", object->name),
                          U_TRACE_ID("in", object->allocation_id)),
                         UT_ALLOCATION_INSTANT);
}

static enum table table_of(VkObjectType type)
{
    switch (type) {
    case VK_OBJECT_TYPE_DEVICE_MEMORY:
        return ALLOCATIONS;
    case VK_OBJECT_TYPE_BUFFER:
        return BUFFERS;
    case VK_OBJECT_TYPE_IMAGE:
        return IMAGES;
    default:
        return TABLE_COUNT;
    }
}

/* Returns the object with the lock held, or else NULL. */
static struct object *lock_object(struct ut_layer_memory *memory, enum table table, uint64_t handle)
{
    if (!memory || table == TABLE_COUNT)
        return NULL;
    pthread_mutex_lock(&memory->lock);
    struct object *object = ut_map_get(&memory->tables[table], handle);
    if (!object)
        pthread_mutex_unlock(&memory->lock);
    return object;
}

/* Returns a new object with the lock held, or else NULL. */
static struct object *lock_new_object(struct ut_layer_memory *memory, enum table table,
                                      uint64_t handle, const char *kind)
{
    if (!memory)
        return NULL;
    UT_KEEP_ERRNO;
    struct object *object = calloc(1, sizeof(*object));
    pthread_mutex_lock(&memory->lock);
    if (object && ut_map_put(&memory->tables[table], handle, object)) {
        object->id = u_trace_next_id();
        memcpy(object->kind, kind, strnlen(kind, sizeof(object->kind) - 1));
        return object;
    }
    pthread_mutex_unlock(&memory->lock);
    free(object);
    ut_interpose_out_of_memory();
    return NULL;
}

void ut_layer_memory_add(struct ut_layer_device *device, VkDeviceMemory handle,
                         const VkMemoryAllocateInfo *info)
{
    UT_KEEP_ERRNO;
    struct ut_layer_memory *memory = device->memory;
    struct object *object = lock_new_object(memory, ALLOCATIONS, (uint64_t)handle, "memory");
    if (!object)
        return;
    object->size = info->allocationSize;
    object->heap = memory->properties.memoryTypes[info->memoryTypeIndex].heapIndex;
    object->holds_memory = true;
    write_object(memory, object);

    struct heap *heap = &memory->heaps[object->heap];
    heap->allocated += object->size;
    if (!heap->is_used) {
        heap->is_used = true;
        write_budgets(device);
    }
    write_heap(device, object->heap);
    pthread_mutex_unlock(&memory->lock);
}

/* A buffer with several uses, or with its usage in a chained structure, is just a buffer. */
static const char *kind_of_buffer(VkBufferUsageFlags usage)
{
    const VkBufferUsageFlags transfers =
        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    switch (usage & ~(transfers | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)) {
    case VK_BUFFER_USAGE_VERTEX_BUFFER_BIT:
        return "vertex buffer";
    case VK_BUFFER_USAGE_INDEX_BUFFER_BIT:
        return "index buffer";
    case VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT:
        return "uniform buffer";
    case VK_BUFFER_USAGE_STORAGE_BUFFER_BIT:
        return "storage buffer";
    default:
        return usage && !(usage & ~transfers) ? "staging buffer" : "buffer";
    }
}

void ut_layer_memory_add_buffer(struct ut_layer_device *device, VkBuffer handle,
                                const VkBufferCreateInfo *info)
{
    struct object *object =
        lock_new_object(device->memory, BUFFERS, (uint64_t)handle, kind_of_buffer(info->usage));
    if (!object)
        return;
    object->size = info->size;
    pthread_mutex_unlock(&device->memory->lock);
}

void ut_layer_memory_add_image(struct ut_layer_device *device, VkImage handle,
                               const VkImageCreateInfo *info)
{
    /* Such an image has no one size. The allocations of its planes stand for it. */
    if (info->flags & VK_IMAGE_CREATE_DISJOINT_BIT)
        return;
    const char *format = ut_layer_name_VkFormat(info->format);
    char kind[NAME_SIZE];
    (void)snprintf(kind, sizeof(kind), "image %ux%u%s%s", info->extent.width, info->extent.height,
                   format ? " " : "", format ? format : "");
    if (lock_new_object(device->memory, IMAGES, (uint64_t)handle, kind))
        pthread_mutex_unlock(&device->memory->lock);
}

void ut_layer_memory_bind(struct ut_layer_device *device, VkObjectType type, uint64_t handle,
                          VkDeviceMemory bound)
{
    struct ut_layer_memory *memory = device->memory;
    struct object *object = lock_object(memory, table_of(type), handle);
    if (!object)
        return;
    const struct object *allocation = ut_map_get(&memory->tables[ALLOCATIONS], (uint64_t)bound);
    if (allocation && type == VK_OBJECT_TYPE_IMAGE) {
        VkMemoryRequirements requirements;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is a handle */
        memory->get_image_requirements(device->handle, (VkImage)handle, &requirements);
        object->size = requirements.size;
    }
    if (allocation) {
        object->allocation_id = allocation->id;
        object->holds_memory = true;
        write_object(memory, object);
    }
    pthread_mutex_unlock(&memory->lock);
}

void ut_layer_memory_name(struct ut_layer_device *device, VkObjectType type, uint64_t handle,
                          const char *name)
{
    struct object *object = lock_object(device->memory, table_of(type), handle);
    if (!object)
        return;
    (void)snprintf(object->name, sizeof(object->name), "%s", name);
    write_object(device->memory, object);
    pthread_mutex_unlock(&device->memory->lock);
}

static void free_object(struct ut_layer_device *device, enum table table, struct object *object)
{
    if (table == ALLOCATIONS) {
        device->memory->heaps[object->heap].allocated -= object->size;
        write_heap(device, object->heap);
    }
    object->size = 0;
    write_object(device->memory, object);
    free(object);
}

void ut_layer_memory_remove(struct ut_layer_device *device, VkObjectType type, uint64_t handle)
{
    const enum table table = table_of(type);
    if (!lock_object(device->memory, table, handle))
        return;
    free_object(device, table, ut_map_remove(&device->memory->tables[table], handle));
    pthread_mutex_unlock(&device->memory->lock);
}

static void write_all_objects(struct ut_layer_memory *memory)
{
    memory->has_unwritten_objects = false;
    for (const struct ut_map *map = memory->tables; map != memory->tables + TABLE_COUNT; map++) {
        for (size_t i = 0; i < map->capacity; i++) {
            if (map->slots[i].value)
                write_object(memory, map->slots[i].value);
        }
    }
}

void ut_layer_memory_sample(struct ut_layer_device *device)
{
    struct ut_layer_memory *memory = device->memory;
    if (!memory || !u_trace_cpu_enabled())
        return;
    const uint64_t now_ns = ut_clock_ns(CLOCK_MONOTONIC_COARSE);
    if (now_ns < atomic_load_explicit(&memory->next_sample_ns, memory_order_relaxed))
        return;
    atomic_store_explicit(&memory->next_sample_ns, now_ns + SAMPLE_INTERVAL_NS,
                          memory_order_relaxed);

    UT_KEEP_ERRNO;
    pthread_mutex_lock(&memory->lock);
    write_budgets(device);
    for (uint32_t heap = 0; heap < VK_MAX_MEMORY_HEAPS; heap++) {
        if (memory->heaps[heap].is_used)
            write_heap(device, heap);
    }
    if (memory->has_unwritten_objects)
        write_all_objects(memory);
    pthread_mutex_unlock(&memory->lock);
}

VkDeviceSize ut_layer_memory_range_size(struct ut_layer_device *device, VkDeviceMemory handle,
                                        VkDeviceSize offset, VkDeviceSize size)
{
    if (size != VK_WHOLE_SIZE)
        return size;
    const struct object *object = lock_object(device->memory, ALLOCATIONS, (uint64_t)handle);
    if (!object)
        return 0;
    size = object->size - offset;
    pthread_mutex_unlock(&device->memory->lock);
    return size;
}

void ut_layer_memory_fini(struct ut_layer_device *device)
{
    struct ut_layer_memory *memory = device->memory;
    if (!memory)
        return;
    for (enum table table = 0; table < TABLE_COUNT; table++) {
        struct ut_map *map = &memory->tables[table];
        for (size_t i = 0; i < map->capacity; i++) {
            if (map->slots[i].value)
                free_object(device, table, map->slots[i].value);
        }
        ut_map_fini(map);
    }
    atomic_fetch_and(&numbers_in_use, ~(UINT64_C(1) << memory->number));
    pthread_mutex_destroy(&memory->lock);
    free(memory);
}
