/* Memory that the GPU copies into and the host reads. It is cut from a few large slabs, since
 * Vulkan limits the number of memory objects and the program may need them all. Thread safe. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#include "vulkan/functions.h"

#define UT_VK_SIZE_CLASSES 22

struct ut_vk_allocation {
    struct ut_vk_allocation *next; /* its holder may use this for a list */
    VkBuffer buffer;
    uint32_t offset, size;
    void *data; /* mapped and coherent */
};

struct ut_vk_memory {
    const struct ut_vk_functions *vk;
    VkDevice device;
    VkPhysicalDeviceMemoryProperties properties;

    pthread_mutex_t lock;
    struct ut_vk_slab *slabs;
    struct ut_vk_allocation *unused[UT_VK_SIZE_CLASSES]; /* each class is twice the one before */
    size_t allocated;
};

void ut_vk_memory_init(struct ut_vk_memory *memory, const struct ut_vk_functions *vk,
                       const struct u_trace_vk_device_params *params);

/* Frees every allocation, also those that were not given back. */
void ut_vk_memory_fini(struct ut_vk_memory *memory);

/* At least `size` bytes, holding anything. NULL on failure, or past UTRACE_BUFFER_MB. */
struct ut_vk_allocation *ut_vk_memory_take(struct ut_vk_memory *memory, size_t size);

/* Takes back a list of allocations, which the GPU has done with. Accepts NULL. */
void ut_vk_memory_release(struct ut_vk_memory *memory, struct ut_vk_allocation *allocations);
