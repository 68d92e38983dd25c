/* An engine that makes the mistake which MISTAKE names, in each of its frames. */
#include <stdlib.h>
#include <string.h>

#include "stage.h"

static bool makes(const char *mistake)
{
    const char *wanted = getenv("MISTAKE");
    return wanted && strcmp(wanted, mistake) == 0;
}

static void record(struct stage *stage, struct commands commands, struct commands secondary,
                   long frame)
{
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VKX_CHECK(vkBeginCommandBuffer(commands.handle, &info));
    if (!makes("no begin") && !(makes("one begin") && frame > 0))
        u_trace_vk_begin(commands.ut, &info);
    stage_open(stage, commands, "outer");
    stage_dispatch(stage, commands, "work", 10);
    if (makes("plain execute"))
        vkCmdExecuteCommands(commands.handle, 1, &secondary.handle);
    else
        u_trace_vk_execute(stage->tracer, commands.handle, 1, &secondary.handle);
    if (!makes("no end of range"))
        stage_close(stage, commands);
    if (!makes("no end"))
        u_trace_vk_end(commands.ut);
    VKX_CHECK(vkEndCommandBuffer(commands.handle));
}

void scene_mistake(struct stage *stage, long count)
{
    const struct commands commands = stage_allocate(stage, VK_COMMAND_BUFFER_LEVEL_PRIMARY, "main");
    const struct commands secondary =
        stage_allocate(stage, VK_COMMAND_BUFFER_LEVEL_SECONDARY, "secondary");
    stage_begin(secondary, 0, NULL);
    stage_fill(stage, secondary, "fill");
    stage_end(secondary);

    const VkSubmitInfo batch = stage_batch(&commands.handle, 1);
    for (long frame = 0; frame < count; frame++) {
        if (makes("none, but a frame is thrown away") && frame == 1)
            record(stage, commands, secondary, frame);
        record(stage, commands, secondary, frame);
        if (makes("plain submit") || (makes("some plain submits") && frame % 2))
            VKX_CHECK(vkQueueSubmit(stage->vk.queue, 1, &batch, VK_NULL_HANDLE));
        else
            VKX_CHECK(stage_submit(stage, &batch, 1, VK_NULL_HANDLE));
        VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
        u_trace_vk_end_frame(stage->queue);
    }
}
