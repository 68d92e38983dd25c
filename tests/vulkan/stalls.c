/* Scenes in which the GPU stops. */
#include <stdio.h>
#include <stdlib.h>

#include "stage.h"

#include "scene_tracepoints.h"

static VkSemaphore create_timeline(const struct stage *stage)
{
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
    VkSemaphore semaphore;
    VKX_CHECK(vkCreateSemaphore(stage->vk.device, &info, NULL, &semaphore));
    return semaphore;
}

static VkSubmitInfo waiting_batch(const VkCommandBuffer *handle, const VkSemaphore *semaphore)
{
    static const uint64_t one = 1;
    static const VkPipelineStageFlags everything = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    static const VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, .waitSemaphoreValueCount = 1,
        .pWaitSemaphoreValues = &one};
    VkSubmitInfo batch = stage_batch(handle, 1);
    batch.pNext = &values;
    batch.waitSemaphoreCount = 1;
    batch.pWaitSemaphores = semaphore;
    batch.pWaitDstStageMask = &everything;
    return batch;
}

static void signal_and_finish(const struct stage *stage, VkSemaphore semaphore)
{
    const VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, semaphore,
                                        1};
    VKX_CHECK(vkSignalSemaphore(stage->vk.device, &info));
    VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
    vkDestroySemaphore(stage->vk.device, semaphore, NULL);
}

static struct commands filling(struct stage *stage, const char *name, const char *range)
{
    const struct commands commands =
        stage_primary(stage, name, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    stage_fill(stage, commands, range);
    stage_end(commands);
    return commands;
}

/* Every submit must return while the GPU can't move. */
void scene_backlog(struct stage *stage, long count)
{
    VkSemaphore semaphore = create_timeline(stage);
    const struct commands commands =
        stage_primary(stage, "backlog", VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    stage_open(stage, commands, "work");
    stage_close(stage, commands);
    stage_end(commands);
    const VkSubmitInfo batch = waiting_batch(&commands.handle, &semaphore);
    for (long i = 0; i < count; i++)
        VKX_CHECK(stage_submit(stage, &batch, 1, VK_NULL_HANDLE));
    signal_and_finish(stage, semaphore);
}

/* The second submit waits, in its last batch. Without a time, the program exits meanwhile. */
static void starve(struct stage *stage, uint32_t batch_count, long signal_after_ms)
{
    VkSemaphore semaphore = create_timeline(stage);
    const struct commands healthy = filling(stage, "healthy", "before");
    const struct commands stuck = filling(stage, "stuck", "starved");
    VKX_CHECK(stage_run(stage, stage_batch(&healthy.handle, 1)));
    const VkSubmitInfo batches[] = {stage_batch(&healthy.handle, 1),
                                    waiting_batch(&stuck.handle, &semaphore)};
    VKX_CHECK(stage_submit(stage, batches + 2 - batch_count, batch_count, VK_NULL_HANDLE));
    if (signal_after_ms == 0)
        exit(0);
    stage_sleep_ms(signal_after_ms);
    signal_and_finish(stage, semaphore);
}

void scene_semaphore(struct stage *stage, long signal_after_ms)
{
    starve(stage, 1, signal_after_ms);
}

void scene_second_batch(struct stage *stage, long signal_after_ms)
{
    starve(stage, 2, signal_after_ms);
}

void scene_bare_wait(struct stage *stage, long count)
{
    VkSemaphore semaphore = create_timeline(stage);
    const struct commands stuck = filling(stage, "stuck", "starved");
    VkSubmitInfo batches[] = {waiting_batch(NULL, &semaphore), stage_batch(&stuck.handle, 1)};
    batches[0].commandBufferCount = 0;
    VKX_CHECK(stage_submit(stage, &batches[0], 1, stage->fence));
    for (long i = 0; i < count; i++)
        VKX_CHECK(stage_submit(stage, &batches[1], 1, VK_NULL_HANDLE));
    exit(0);
}

/* A wait with no work that is satisfied, then one that never is, behind healthy work. */
void scene_trailing_wait(struct stage *stage, long unused)
{
    (void)unused;
    VkSemaphore semaphores[] = {create_timeline(stage), create_timeline(stage)};
    const struct commands healthy = filling(stage, "healthy", "before");
    VkSubmitInfo batches[] = {stage_batch(&healthy.handle, 1), waiting_batch(NULL, semaphores)};
    batches[1].commandBufferCount = 0;
    VKX_CHECK(stage_submit(stage, &batches[1], 1, VK_NULL_HANDLE));
    signal_and_finish(stage, semaphores[0]);
    batches[1].pWaitSemaphores++;
    VKX_CHECK(stage_submit(stage, batches, 2, VK_NULL_HANDLE));
    exit(0);
}

/* Runs through once, then stops inside a range, with the first run's times still in its queries. */
void scene_event(struct stage *stage, long set_after_ms)
{
    VkDevice device = stage->vk.device;
    VkEvent event;
    VKX_CHECK(vkCreateEvent(
        device, &(VkEventCreateInfo){.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, NULL, &event));
    const struct commands commands = stage_primary(stage, "stuck", 0);
    stage_open(stage, commands, "frame");
    stage_fill(stage, commands, "finished");
    stage_open(stage, commands, "culprit");
    trace_start_draw(commands.ut, commands.handle, (struct u_trace_address){0}, 5);
    vkCmdWaitEvents(commands.handle, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0, NULL);
    trace_end_draw(commands.ut, commands.handle);
    stage_close(stage, commands);
    stage_fill(stage, commands, "unreached");
    stage_close(stage, commands);
    stage_end(commands);

    const VkSubmitInfo batch = stage_batch(&commands.handle, 1);
    VKX_CHECK(vkSetEvent(device, event));
    VKX_CHECK(stage_run(stage, batch));
    VKX_CHECK(vkResetEvent(device, event));
    VKX_CHECK(stage_submit(stage, &batch, 1, VK_NULL_HANDLE));
    stage_sleep_ms(set_after_ms);
    VKX_CHECK(vkSetEvent(device, event));
    VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
    vkDestroyEvent(device, event, NULL);
}

/* `count` healthy submits, then one that the fake GPU loses the device on, and one more. */
void scene_loss(struct stage *stage, long count)
{
    const struct commands healthy = filling(stage, "healthy", "before");
    const struct commands fatal = filling(stage, "fatal", "doomed");
    for (long i = 0; i < count; i++)
        VKX_CHECK(stage_run(stage, stage_batch(&healthy.handle, 1)));
    printf("result %d\n", stage_run(stage, stage_batch(&fatal.handle, 1)));
    printf("result %d\n", stage_run(stage, stage_batch(&healthy.handle, 1)));
}
