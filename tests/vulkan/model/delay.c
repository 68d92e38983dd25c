/* A thread keeps a timeline semaphore's value at the current time, and the queue waits on it. */
#include <unistd.h>

#include "layer.h"
#include "settings.h"

static VkSemaphore semaphore;
static pthread_t thread;
static _Atomic uint64_t last_deadline_ns;
static _Atomic bool stopping;

static void *follow_the_clock(void *device)
{
    for (uint64_t signalled_ns = 0; !stopping; usleep(200)) {
        if (signalled_ns >= last_deadline_ns)
            continue;
        signalled_ns = monotonic_ns();
        const VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL,
                                            semaphore, signalled_ns};
        next.SignalSemaphore(device, &info);
    }
    return NULL;
}

void delay_init(VkDevice device)
{
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
    stopping = false;
    if (next.CreateSemaphore(device, &info, NULL, &semaphore) != VK_SUCCESS ||
        pthread_create(&thread, NULL, follow_the_clock, device) != 0)
        abort();
}

void delay_fini(VkDevice device)
{
    next.DeviceWaitIdle(device);
    stopping = true;
    pthread_join(thread, NULL);
    next.DestroySemaphore(device, semaphore, NULL);
}

void delay_queue(VkQueue queue, uint64_t until_ns)
{
    if (until_ns <= monotonic_ns())
        return;
    last_deadline_ns = until_ns;
    const VkTimelineSemaphoreSubmitInfo value = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                 .waitSemaphoreValueCount = 1,
                                                 .pWaitSemaphoreValues = &until_ns};
    const VkSubmitInfo wait = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &value, .waitSemaphoreCount = 1,
                               .pWaitSemaphores = &semaphore,
                               .pWaitDstStageMask =
                                   &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT}};
    next.QueueSubmit(queue, 1, &wait, VK_NULL_HANDLE);
}
