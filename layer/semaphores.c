#include "semaphores.h"

#include "chain.h"

/* Only timeline semaphores have a record. */
struct semaphore {
    _Atomic uint64_t last_submitted;
};

static struct semaphore *find(struct ut_layer_device *device, VkSemaphore handle)
{
    return ut_objects_find(&device->tables[UT_LAYER_SEMAPHORE], (uint64_t)handle);
}

void ut_layer_semaphore_add(struct ut_layer_device *device, VkSemaphore handle,
                            const VkSemaphoreCreateInfo *info)
{
    const VkSemaphoreTypeCreateInfo *type =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if (type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
        ut_objects_add(&device->tables[UT_LAYER_SEMAPHORE], (uint64_t)handle,
                       &(struct semaphore){0}, sizeof(struct semaphore));
}

static void note_signal(struct ut_layer_device *device, VkSemaphore handle, uint64_t value)
{
    struct semaphore *semaphore = find(device, handle);
    if (semaphore && value > atomic_load_explicit(&semaphore->last_submitted, memory_order_relaxed))
        atomic_store_explicit(&semaphore->last_submitted, value, memory_order_relaxed);
}

void ut_layer_note_signals(struct ut_layer_device *device, const VkSubmitInfo *info)
{
    const VkTimelineSemaphoreSubmitInfo *values =
        ut_vk_find_struct(info->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (!values || !values->pSignalSemaphoreValues)
        return;
    for (uint32_t i = 0; i < info->signalSemaphoreCount && i < values->signalSemaphoreValueCount;
         i++)
        note_signal(device, info->pSignalSemaphores[i], values->pSignalSemaphoreValues[i]);
}

void ut_layer_note_signals2(struct ut_layer_device *device, const VkSubmitInfo2 *info)
{
    for (uint32_t i = 0; i < info->signalSemaphoreInfoCount; i++)
        note_signal(device, info->pSignalSemaphoreInfos[i].semaphore,
                    info->pSignalSemaphoreInfos[i].value);
}

bool ut_layer_semaphore_is_idle(struct ut_layer_device *device, VkSemaphore handle, uint64_t value)
{
    const struct semaphore *semaphore = find(device, handle);
    return !semaphore ||
           value >= atomic_load_explicit(&semaphore->last_submitted, memory_order_relaxed);
}
