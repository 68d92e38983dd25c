/* Usage: scenes engine|layer SCENE NUMBER [FAMILY] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stage.h"

static const struct {
    const char *name;
    void (*play)(struct stage *stage, long number);
} scenes[] = {
    {"paced", scene_paced},
    {"steady", scene_steady},
    {"once", scene_once},
    {"scaling", scene_scaling},
    {"observed", scene_observed},
    {"repeats", scene_repeats},
    {"backlog", scene_backlog},
    {"semaphore", scene_semaphore},
    {"event", scene_event},
    {"loss", scene_loss},
    {"passes", scene_passes},
    {"overlap", scene_overlap},
    {"labelled_pass", scene_labelled_pass},
    {"mistake", scene_mistake},
    {"bare_wait", scene_bare_wait},
    {"trailing_wait", scene_trailing_wait},
    {"second_batch", scene_second_batch},
};

/* One command buffer, submitted 20 times before an idle spell and 20 times after it. */
void scene_paced(struct stage *stage, long idle_ms)
{
    const struct commands commands = stage_primary(stage, "paced", 0);
    stage_fill(stage, commands, "work");
    stage_end(commands);
    for (int i = 0; i < 40; i++) {
        VKX_CHECK(stage_run(stage, stage_batch(&commands.handle, 1)));
        stage_sleep_ms(i == 19 ? idle_ms : 5);
    }
}

/* One dispatch, submitted 40 times, 5 ms apart. The layer also gets a label on the queue, whose end
 * is read with the next submit. */
void scene_steady(struct stage *stage, long groups)
{
    const struct commands commands = stage_primary(stage, "steady", 0);
    stage_dispatch(stage, commands, "work", (uint32_t)groups);
    stage_end(commands);
    const VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                        .pLabelName = "step"};
    const PFN_vkQueueBeginDebugUtilsLabelEXT begin_label =
        (PFN_vkQueueBeginDebugUtilsLabelEXT)vkGetInstanceProcAddr(stage->vk.instance,
                                                                  "vkQueueBeginDebugUtilsLabelEXT");
    const PFN_vkQueueEndDebugUtilsLabelEXT end_label =
        (PFN_vkQueueEndDebugUtilsLabelEXT)vkGetInstanceProcAddr(stage->vk.instance,
                                                                "vkQueueEndDebugUtilsLabelEXT");
    for (int i = 0; i < 40; i++) {
        begin_label(stage->vk.queue, &label);
        VKX_CHECK(stage_run(stage, stage_batch(&commands.handle, 1)));
        end_label(stage->vk.queue);
        stage_sleep_ms(5);
    }
}

/* Recorded anew for each submit, before the last results can have been read. */
void scene_once(struct stage *stage, long count)
{
    const struct commands commands = stage_allocate(stage, VK_COMMAND_BUFFER_LEVEL_PRIMARY, "once");
    for (long i = 0; i < count; i++) {
        stage_begin(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, NULL);
        stage_fill(stage, commands, "work");
        stage_end(commands);
        VKX_CHECK(stage_run(stage, stage_batch(&commands.handle, 1)));
    }
    printf("filled %u\n", *(const uint32_t *)stage->buffer.data);
}

void scene_scaling(struct stage *stage, long rounds)
{
    struct vkx_target target = vkx_create_target(
        &stage->vk, (struct vkx_image_info){.format = STAGE_FORMAT, .size = STAGE_SIZE},
        VK_IMAGE_LAYOUT_GENERAL);
    const struct commands commands = stage_primary(stage, "scaling", 0);
    stage_dispatch(stage, commands, "small", 8);
    stage_dispatch(stage, commands, "large", 32);
    vkx_begin_pass(commands.handle, &target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands.handle);
    stage_dispatch(stage, commands, "large after pass", 32);
    stage_dispatch(stage, commands, "small after pass", 8);
    stage_end(commands);
    for (long i = 0; i < rounds; i++)
        VKX_CHECK(stage_run(stage, stage_batch(&commands.handle, 1)));
    vkx_destroy_target(&stage->vk, &target);
}

/* After a pass, lavapipe hands timestamps to its rasteriser, which may take them too late. The host
 * watches the results of a dispatch arrive, and prints a time by which it had begun and one at
 * which it had not ended. */
void scene_observed(struct stage *stage, long groups)
{
    struct vkx_target target = vkx_create_target(
        &stage->vk, (struct vkx_image_info){.format = STAGE_FORMAT, .size = STAGE_SIZE},
        VK_IMAGE_LAYOUT_GENERAL);
    const struct commands commands = stage_primary(stage, "observed", 0);
    vkx_begin_pass(commands.handle, &target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands.handle);
    stage_dispatch(stage, commands, "work", (uint32_t)groups);
    stage_end(commands);

    const volatile uint32_t *results = memset(stage->buffer.data, 0, groups * 64 * sizeof(float));
    const VkSubmitInfo batch = stage_batch(&commands.handle, 1);
    uint64_t begun_ns = 0, running_ns = stage_boot_ns();
    VKX_CHECK(stage_submit(stage, &batch, 1, VK_NULL_HANDLE));
    for (bool ended = false; !ended || !begun_ns; usleep(100)) {
        const uint64_t now_ns = stage_boot_ns();
        ended = results[groups * 64 - 1];
        running_ns = ended ? running_ns : now_ns;
        if (!begun_ns && results[0])
            begun_ns = stage_boot_ns();
    }
    VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
    printf("observed %" PRIu64 " %" PRIu64 "\n", begun_ns, running_ns);
    vkx_destroy_target(&stage->vk, &target);
}

/* One heavy dispatch and three with a fiftieth of its work, with no barrier between them. */
void scene_overlap(struct stage *stage, long count)
{
    const struct commands commands = stage_primary(stage, "overlap", 0);
    stage_dispatch_unordered(stage, commands, "heavy", getenv("HEAVIER") ? 200 : 100);
    for (int i = 0; i < 3; i++)
        stage_dispatch_unordered(stage, commands, "light", 2);
    stage_end(commands);
    for (long i = 0; i < count; i++) {
        VKX_CHECK(stage_run(stage, stage_batch(&commands.handle, 1)));
        u_trace_vk_end_frame(stage->queue);
    }
}

static void submit2(const struct stage *stage, const VkCommandBuffer handles[3])
{
    VkCommandBufferSubmitInfo infos[3];
    for (int i = 0; i < 3; i++)
        infos[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                               .commandBuffer = handles[i]};
    const VkSubmitInfo2 batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 3,
                                 .pCommandBufferInfos = infos};
    VKX_CHECK(stage->queue ? u_trace_vk_submit2(stage->queue, 1, &batch, VK_NULL_HANDLE)
                           : vkQueueSubmit2(stage->vk.queue, 1, &batch, VK_NULL_HANDLE));
}

/* "a b a" three times a round, all in flight: in two batches of one submit, the second with device
 * masks, and through vkQueueSubmit2. */
void scene_repeats(struct stage *stage, long count)
{
    VkCommandBuffer handles[3];
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "b" : "a";
        const struct commands commands =
            stage_primary(stage, name, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
        stage_fill(stage, commands, name);
        stage_end(commands);
        handles[i] = commands.handle;
    }
    handles[2] = handles[0];

    const VkDeviceGroupSubmitInfo masks = {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                           .commandBufferCount = 3,
                                           .pCommandBufferDeviceMasks = (uint32_t[]){1, 1, 1}};
    VkSubmitInfo batches[] = {stage_batch(handles, 3), stage_batch(NULL, 0),
                              stage_batch(handles, 3)};
    batches[2].pNext =
        &(VkProtectedSubmitInfo){VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, &masks, false};
    for (long i = 0; i < count; i++) {
        VKX_CHECK(stage_submit(stage, batches, 3, VK_NULL_HANDLE));
        submit2(stage, handles);
    }
    VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc >= 4 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
        if (strcmp(argv[2], scenes[i].name) != 0)
            continue;
        struct stage stage;
        stage_init(&stage, strcmp(argv[1], "engine") == 0,
                   argc > 4 ? (uint32_t)strtoul(argv[4], NULL, 0) : 0);
        scenes[i].play(&stage, strtol(argv[3], NULL, 0));
        stage_fini(&stage);
        return 0;
    }
    return 2;
}
