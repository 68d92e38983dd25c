/* The ways of recording and submitting that make timing hard. */
#include <pthread.h>

#include "stage.h"

#include "consume.comp.h"

#define THREADS 4

static VkCommandBuffer one_dispatch(const struct stage *stage, VkCommandBufferUsageFlags usage,
                                    uint32_t groups)
{
    VkCommandBuffer commands = begin_primary(stage, usage);
    dispatch(stage, commands, groups);
    end_commands(commands);
    return commands;
}

static void resubmitted(struct stage *stage)
{
    VkCommandBuffer commands = one_dispatch(stage, 0, 1);
    for (int i = 0; i < 100; i++)
        submit(stage, 1, &commands);
}

static void twice_in_one_submit(struct stage *stage)
{
    VkCommandBuffer commands = one_dispatch(stage, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, 1);
    submit(stage, 2, (VkCommandBuffer[]){commands, commands});
}

static void freed_early(struct stage *stage)
{
    discard_commands(stage);
    for (uint32_t i = 1; i <= 30; i++) {
        VkCommandBuffer commands = one_dispatch(stage, 0, i);
        submit(stage, 1, &commands);
        if (i % 3 == 0)
            VKX_CHECK(vkResetCommandPool(stage->vk.device, stage->vk.command_pool, 0));
        else if (i % 3 == 1)
            VKX_CHECK(vkResetCommandBuffer(commands, 0));
        vkFreeCommandBuffers(stage->vk.device, stage->vk.command_pool, 2,
                             (VkCommandBuffer[]){NULL, commands});
    }
}

static void execute_draw(const struct stage *stage, VkCommandBufferUsageFlags usage,
                         VkRenderPass pass, uint32_t view_mask, VkPipeline pipeline)
{
    VkCommandBuffer secondary = begin_secondary(
        stage, usage | VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, pass, 0, view_mask);
    draw(secondary, pipeline, 3);
    end_commands(secondary);
    vkCmdExecuteCommands(stage->commands, usage ? 2 : 1, (VkCommandBuffer[]){secondary, secondary});
}

static void submit_twice(struct stage *stage)
{
    vkx_barrier(stage->commands);
    end_commands(stage->commands);
    submit(stage, 1, &stage->commands);
    submit(stage, 1, &stage->commands);
    discard_commands(stage);
}

static void secondaries(struct stage *stage)
{
    VkCommandBuffer outside = begin_secondary(stage, 0, VK_NULL_HANDLE, 0, 0);
    dispatch(stage, outside, 1);
    end_commands(outside);
    vkCmdExecuteCommands(stage->commands, 1, &outside);

    vkx_begin_pass(stage->commands, &stage->target, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    execute_draw(stage, 0, stage->target.render_pass, 0, stage->in_pass);
    execute_draw(stage, 0, stage->target.render_pass, 0, stage->in_pass);
    vkCmdEndRenderPass(stage->commands);

    begin_rendering(stage, stage->commands, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT, 0);
    execute_draw(stage, 0, VK_NULL_HANDLE, 0, stage->in_rendering);
    vkCmdEndRendering(stage->commands);
    submit_twice(stage);
}

static void simultaneous_secondary(struct stage *stage)
{
    vkx_begin_pass(stage->commands, &stage->target, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    execute_draw(stage, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, stage->target.render_pass, 0,
                 stage->in_pass);
    vkCmdEndRenderPass(stage->commands);
    submit_twice(stage);
}

/* Its first subpass draws to two views, and its second to none but the first. */
static VkRenderPass create_multiview_pass(const struct stage *stage)
{
    const VkAttachmentDescription2 color = {
        STYPE(ATTACHMENT_DESCRIPTION_2), .format = FORMAT, .samples = VK_SAMPLE_COUNT_1_BIT,
        .initialLayout = VK_IMAGE_LAYOUT_GENERAL, .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkAttachmentReference2 use = {STYPE(ATTACHMENT_REFERENCE_2),
                                        .layout = VK_IMAGE_LAYOUT_GENERAL};
    const VkSubpassDescription2 subpasses[] = {
        {STYPE(SUBPASS_DESCRIPTION_2), .viewMask = 3, .colorAttachmentCount = 1,
         .pColorAttachments = &use},
        {STYPE(SUBPASS_DESCRIPTION_2), .viewMask = 1},
    };
    const VkRenderPassCreateInfo2 info = {STYPE(RENDER_PASS_CREATE_INFO_2), .attachmentCount = 1,
                                          .pAttachments = &color, .subpassCount = 2,
                                          .pSubpasses = subpasses};
    VkRenderPass pass;
    VKX_CHECK(vkCreateRenderPass2(stage->vk.device, &info, NULL, &pass));
    return pass;
}

static void multiview(struct stage *stage)
{
    VkRenderPass pass = create_multiview_pass(stage);
    const VkFramebufferCreateInfo info = {STYPE(FRAMEBUFFER_CREATE_INFO),
                                          .renderPass = pass,
                                          .attachmentCount = 1,
                                          .pAttachments = &stage->layered.view,
                                          SIZE.width,
                                          SIZE.height,
                                          1};
    VkRenderPassBeginInfo begin = {STYPE(RENDER_PASS_BEGIN_INFO), .renderPass = pass,
                                   .renderArea.extent = SIZE};
    VKX_CHECK(vkCreateFramebuffer(stage->vk.device, &info, NULL, &begin.framebuffer));
    VkPipeline in_pass = create_graphics(stage, pass, 0);
    VkPipeline in_rendering = create_graphics(stage, VK_NULL_HANDLE, 3);

    VkCommandBuffer commands = stage->commands;
    VkSubpassBeginInfo subpass = {STYPE(SUBPASS_BEGIN_INFO),
                                  .contents = VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS};
    const VkSubpassEndInfo end = {STYPE(SUBPASS_END_INFO)};
    vkCmdBeginRenderPass2(commands, &begin, &subpass);
    execute_draw(stage, 0, pass, 0, in_pass);
    subpass.contents = VK_SUBPASS_CONTENTS_INLINE;
    vkCmdNextSubpass2(commands, &subpass, &end);
    vkx_begin_label(&stage->vk, commands, "second subpass");
    vkx_end_label(&stage->vk, commands);
    vkCmdEndRenderPass2(commands, &end);

    vkx_barrier(commands);
    begin_rendering(stage, commands, 0, 3);
    draw(commands, in_rendering, 6);
    draw(commands, in_rendering, 9);
    vkCmdEndRendering(commands);
    dispatch(stage, commands, 1);
    submit_twice(stage);

    vkDestroyPipeline(stage->vk.device, in_pass, NULL);
    vkDestroyPipeline(stage->vk.device, in_rendering, NULL);
    vkDestroyFramebuffer(stage->vk.device, begin.framebuffer, NULL);
    vkDestroyRenderPass(stage->vk.device, pass, NULL);
}

static void suspended(struct stage *stage)
{
    const VkRenderingFlags flags[] = {VK_RENDERING_SUSPENDING_BIT,
                                      VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT,
                                      VK_RENDERING_RESUMING_BIT};
    VkCommandBuffer pieces[3];
    for (uint32_t i = 0; i < 3; i++) {
        pieces[i] = begin_primary(stage, 0);
        vkx_begin_label(&stage->vk, pieces[i], "piece");
        begin_rendering(stage, pieces[i], flags[i], 0);
        draw(pieces[i], stage->in_rendering, 3 * (i + 1));
        vkCmdEndRendering(pieces[i]);
        vkx_end_label(&stage->vk, pieces[i]);
        end_commands(pieces[i]);
    }
    submit(stage, 3, pieces);
    submit(stage, 3, pieces);
}

static void spanning_labels(struct stage *stage)
{
    VkCommandBuffer opens = begin_primary(stage, 0), closes = begin_primary(stage, 0);
    dispatch(stage, closes, 3);
    vkx_begin_label(&stage->vk, opens, "outer");
    vkx_begin_label(&stage->vk, opens, "inner");
    dispatch(stage, opens, 1);
    end_commands(opens);
    submit(stage, 1, &opens);

    VkCommandBuffer between = begin_primary(stage, 0);
    dispatch(stage, between, 2);
    vkx_end_label(&stage->vk, between);
    end_commands(between);
    vkx_end_label(&stage->vk, closes);
    end_commands(closes);
    submit(stage, 2, (VkCommandBuffer[]){between, closes});
}

/* Also the case of vkQueueSubmit2, with an empty batch among the others. */
static void wait_before_signal(struct stage *stage)
{
    const VkSemaphoreTypeCreateInfo type = {STYPE(SEMAPHORE_TYPE_CREATE_INFO),
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore timeline;
    VKX_CHECK(vkCreateSemaphore(stage->vk.device,
                                &(VkSemaphoreCreateInfo){STYPE(SEMAPHORE_CREATE_INFO), &type, 0},
                                NULL, &timeline));
    const VkSemaphoreSubmitInfo wait = {STYPE(SEMAPHORE_SUBMIT_INFO), .semaphore = timeline,
                                        .value = 1,
                                        .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    for (uint32_t i = 1; i <= 20; i++) {
        const VkCommandBufferSubmitInfo commands = {STYPE(COMMAND_BUFFER_SUBMIT_INFO),
                                                    .commandBuffer = one_dispatch(stage, 0, i)};
        const VkSubmitInfo2 batches[] = {
            {STYPE(SUBMIT_INFO_2), .waitSemaphoreInfoCount = 1, .pWaitSemaphoreInfos = &wait,
             .commandBufferInfoCount = 1, .pCommandBufferInfos = &commands},
            {STYPE(SUBMIT_INFO_2)},
        };
        VKX_CHECK(vkQueueSubmit2(stage->vk.queue, 2, batches, VK_NULL_HANDLE));
    }
    const VkSemaphoreSignalInfo signal = {STYPE(SEMAPHORE_SIGNAL_INFO), NULL, timeline, 1};
    VKX_CHECK(vkSignalSemaphore(stage->vk.device, &signal));
    VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
    vkDestroySemaphore(stage->vk.device, timeline, NULL);
}

/* No software driver offers a flag, but lavapipe takes any, and finds its queue only by it. */
static void flagged_queue(struct stage *stage)
{
    const VkDeviceQueueCreateFlags internally_synchronized = 4;
    const VkDeviceQueueCreateInfo queue = {STYPE(DEVICE_QUEUE_CREATE_INFO),
                                           .flags = internally_synchronized, .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {STYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue};
    struct stage other = {.vk = stage->vk};
    struct vkx *vk = &other.vk;
    VKX_CHECK(vkCreateDevice(vk->physical_device, &info, NULL, &vk->device));
    VKX_CHECK(vkCreateCommandPool(vk->device,
                                  &(VkCommandPoolCreateInfo){STYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                                  &vk->command_pool));
    VkCommandBuffer commands = begin_primary(&other, 0);
    vkx_begin_label(vk, commands, "flagged");
    vkx_end_label(vk, commands);
    end_commands(commands);
    for (int i = 0; i < 2; i++) {
        vkGetDeviceQueue2(vk->device,
                          &(VkDeviceQueueInfo2){STYPE(DEVICE_QUEUE_INFO_2), .flags = queue.flags},
                          &vk->queue);
        submit(&other, 1, &commands);
    }
    vkDestroyCommandPool(vk->device, vk->command_pool, NULL);
    vkDestroyDevice(vk->device, NULL);
}

static void several_instances(struct stage *stage)
{
    for (uint32_t i = 2; i <= 3; i++) {
        struct stage other;
        stage_open(&other, NULL, NULL);
        dispatch(&other, other.commands, i);
        dispatch(stage, stage->commands, 1);
        stage_close(&other);
    }
}

static void *record_and_submit(void *shared)
{
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
    struct stage own = *(const struct stage *)shared;
    VKX_CHECK(vkCreateCommandPool(own.vk.device,
                                  &(VkCommandPoolCreateInfo){STYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                                  &own.vk.command_pool));
    for (uint32_t i = 1; i <= 25; i++) {
        VkCommandBuffer commands = one_dispatch(&own, 0, i);
        pthread_mutex_lock(&queue_lock);
        submit(&own, 1, &commands);
        pthread_mutex_unlock(&queue_lock);
        if (i % 2)
            vkFreeCommandBuffers(own.vk.device, own.vk.command_pool, 1, &commands);
    }
    vkDestroyCommandPool(own.vk.device, own.vk.command_pool, NULL);
    return NULL;
}

static void threads(struct stage *stage)
{
    pthread_t all[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        VKX_CHECK(pthread_create(&all[i], NULL, record_and_submit, stage) ? VK_ERROR_UNKNOWN
                                                                          : VK_SUCCESS);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

static void many_draws(struct stage *stage)
{
    vkx_begin_pass(stage->commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(stage->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, stage->in_pass);
    for (uint32_t i = 0; i < 100000; i++)
        vkCmdDraw(stage->commands, 0, 1, i, 0);
    vkCmdEndRenderPass(stage->commands);
}

static void consumed_arguments(struct stage *stage)
{
    const struct vkx *vk = &stage->vk;
    struct vkx_buffer buffer = vkx_create_buffer(
        vk, 12, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    *(VkDispatchIndirectCommand *)buffer.data = (VkDispatchIndirectCommand){1, 2, 1};
    struct vkx_bindings bindings =
        vkx_create_bindings(vk, 0, &(struct vkx_binding){.buffer = buffer.handle}, 1);
    VkPipeline pipeline = vkx_create_compute_pipeline(vk, bindings.layout, VKX_SPIRV(consume_comp));
    vkCmdBindPipeline(stage->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(stage->commands, VK_PIPELINE_BIND_POINT_COMPUTE, bindings.layout, 0, 1,
                            &bindings.set, 0, NULL);
    vkCmdDispatchIndirect(stage->commands, buffer.handle, 0);
    submit_twice(stage);
    vkDestroyPipeline(vk->device, pipeline, NULL);
    vkx_destroy_bindings(vk, &bindings);
    vkx_destroy_buffer(vk, &buffer);
}

#define SCENE(name)             \
    {                           \
#name, name, NULL, NULL \
    }

const struct scene hard_scenes[] = {
    SCENE(resubmitted),
    SCENE(twice_in_one_submit),
    SCENE(freed_early),
    SCENE(secondaries),
    SCENE(simultaneous_secondary),
    SCENE(multiview),
    SCENE(suspended),
    SCENE(spanning_labels),
    SCENE(wait_before_signal),
    SCENE(flagged_queue),
    SCENE(several_instances),
    SCENE(threads),
    SCENE(many_draws),
    SCENE(consumed_arguments),
    {"mixed", scene_mixed, NULL, NULL},
    {0},
};
