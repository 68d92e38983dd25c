/* What a program's threads do besides recording commands: wait, poll, compute and allocate. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "stage.h"

#define MS 1000000

static uint64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec;
}

static void compute_for(uint64_t ns)
{
    for (const uint64_t end = cpu_ns() + ns; cpu_ns() < end;)
        continue;
}

/* Work that cannot finish until open_gate(), whatever the machine's speed. */
struct gated {
    VkDevice device;
    VkSemaphore gate, done;
    VkFence fence;
};

static VkSemaphore create_timeline(VkDevice device)
{
    const VkSemaphoreTypeCreateInfo type = {STYPE(SEMAPHORE_TYPE_CREATE_INFO),
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore semaphore;
    VKX_CHECK(vkCreateSemaphore(device,
                                &(VkSemaphoreCreateInfo){STYPE(SEMAPHORE_CREATE_INFO), &type, 0},
                                NULL, &semaphore));
    return semaphore;
}

static struct gated submit_gated(const struct stage *stage)
{
    VkDevice device = stage->vk.device;
    struct gated work = {device, create_timeline(device), create_timeline(device), VK_NULL_HANDLE};
    VKX_CHECK(
        vkCreateFence(device, &(VkFenceCreateInfo){STYPE(FENCE_CREATE_INFO)}, NULL, &work.fence));
    const uint64_t one = 1;
    const VkTimelineSemaphoreSubmitInfo values = {
        STYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1, &one, 1, &one};
    const VkSubmitInfo info = {STYPE(SUBMIT_INFO),
                               &values,
                               1,
                               &work.gate,
                               &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                               .signalSemaphoreCount = 1,
                               .pSignalSemaphores = &work.done};
    VKX_CHECK(vkQueueSubmit(stage->vk.queue, 1, &info, work.fence));
    return work;
}

static void *wait_for_fence(void *argument)
{
    const struct gated *work = argument;
    VKX_CHECK(vkWaitForFences(work->device, 1, &work->fence, VK_TRUE, UINT64_MAX));
    return NULL;
}

/* Waits on a thread that never submits, as wgpu and DXVK do. */
static void open_gate(struct gated *work)
{
    VKX_CHECK(vkSignalSemaphore(
        work->device, &(VkSemaphoreSignalInfo){STYPE(SEMAPHORE_SIGNAL_INFO), NULL, work->gate, 1}));
    pthread_t waiter;
    EXPECT(pthread_create(&waiter, NULL, wait_for_fence, work) == 0);
    pthread_join(waiter, NULL);
}

static void destroy_gated(const struct gated *work)
{
    vkDestroyFence(work->device, work->fence, NULL);
    vkDestroySemaphore(work->device, work->gate, NULL);
    vkDestroySemaphore(work->device, work->done, NULL);
}

enum poll_kind {
    SPIN_ON_FENCE,
    SLEEP_ON_COUNTER,
    SPIN_WITH_NO_TIMEOUT,
    WORK_BETWEEN_POLLS,
    POLL_AN_IDLE_COUNTER,
    POLL_KIND_COUNT,
};

static void poll_once(const struct gated *work, enum poll_kind kind)
{
    uint64_t value;
    if (kind == SLEEP_ON_COUNTER || kind == POLL_AN_IDLE_COUNTER) {
        VKX_CHECK(vkGetSemaphoreCounterValue(
            work->device, kind == SLEEP_ON_COUNTER ? work->done : work->gate, &value));
        usleep(1000);
    } else if (kind == SPIN_WITH_NO_TIMEOUT) {
        EXPECT(vkWaitForFences(work->device, 1, &work->fence, VK_TRUE, 0) == VK_TIMEOUT);
    } else {
        EXPECT(vkGetFenceStatus(work->device, work->fence) == VK_NOT_READY);
        if (kind == WORK_BETWEEN_POLLS)
            compute_for(MS);
    }
}

static void polling(struct stage *stage)
{
    for (enum poll_kind kind = 0; kind < POLL_KIND_COUNT; kind++) {
        struct gated work = submit_gated(stage);
        for (int i = 0; i < 20; i++)
            poll_once(&work, kind);
        open_gate(&work);
        VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
        destroy_gated(&work);
    }
}

/* The event is never set, and the query never written. */
static void poll_event_and_query(struct stage *stage, int times)
{
    VkDevice device = stage->vk.device;
    VkEvent event;
    VKX_CHECK(vkCreateEvent(device, &(VkEventCreateInfo){STYPE(EVENT_CREATE_INFO)}, NULL, &event));
    const VkQueryPoolCreateInfo info = {STYPE(QUERY_POOL_CREATE_INFO),
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1};
    VkQueryPool pool;
    VKX_CHECK(vkCreateQueryPool(device, &info, NULL, &pool));
    vkCmdResetQueryPool(stage->commands, pool, 0, 1);
    finish(stage);

    for (int i = 0; i < times; i++)
        EXPECT(vkGetEventStatus(device, event) == VK_EVENT_RESET);
    submit(stage, 0, NULL);
    uint32_t result;
    for (int i = 0; i < times; i++)
        EXPECT(vkGetQueryPoolResults(device, pool, 0, 1, 4, &result, 4, 0) == VK_NOT_READY);
    submit(stage, 0, NULL);
    vkDestroyQueryPool(device, pool, NULL);
    vkDestroyEvent(device, event, NULL);
}

static void other_polls(struct stage *stage)
{
    poll_event_and_query(stage, 20);
}

static void single_polls(struct stage *stage)
{
    poll_event_and_query(stage, 1);
}

/* Between its three empty submits it computes for 30 ms, and then sleeps for 50 ms. */
static void busy_then_asleep(struct stage *stage)
{
    usleep(5000);
    submit(stage, 0, NULL);
    compute_for(30 * MS);
    submit(stage, 0, NULL);
    usleep(50000);
    submit(stage, 0, NULL);
}

static void memory(struct stage *stage)
{
    VkDevice device = stage->vk.device;
    VkDeviceMemory handle;
    void *data;
    VKX_CHECK(vkAllocateMemory(
        device, &(VkMemoryAllocateInfo){STYPE(MEMORY_ALLOCATE_INFO), NULL, 256 << 20, 0}, NULL,
        &handle));
    VKX_CHECK(vkMapMemory(device, handle, 4096, VK_WHOLE_SIZE, 0, &data));
    vkUnmapMemory(device, handle);
    VKX_CHECK(vkMapMemory(device, handle, 4096, 100, 0, &data));
    vkFreeMemory(device, handle, NULL);
}

const struct scene cpu_scenes[] = {
    {"polling", polling, NULL, NULL},
    {"other_polls", other_polls, NULL, NULL},
    {"single_polls", single_polls, NULL, NULL},
    {"busy_then_asleep", busy_then_asleep, NULL, NULL},
    {"memory", memory, NULL, NULL},
    {0},
};
