/* Scenes with render passes. */
#include "stage.h"

#include "busy.frag.h"
#include "cover.vert.h"
#include "scene_tracepoints.h"

static const VkFormat format = STAGE_FORMAT;

struct scene {
    struct stage *stage;
    uint32_t view_mask;
    struct vkx_image image;
    VkPipeline pipeline;
};

static void begin_rendering(const struct scene *scene, struct commands commands,
                            VkRenderingFlags flags)
{
    const VkRenderingAttachmentInfo color = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = scene->image.view,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
    };
    const VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .flags = flags,
        .renderArea.extent = STAGE_SIZE,
        .layerCount = 1,
        .viewMask = scene->view_mask,
        .colorAttachmentCount = 1,
        .pColorAttachments = &color,
    };
    vkCmdBeginRendering(commands.handle, &info);
    u_trace_vk_enter_pass(commands.ut, &(struct u_trace_vk_pass){scene->view_mask, flags});
}

static void end_rendering(struct commands commands)
{
    vkCmdEndRendering(commands.handle);
    u_trace_vk_leave_pass(commands.ut);
}

static void draw(const struct scene *scene, struct commands commands, uint32_t index)
{
    VkBuffer buffer = scene->stage->buffer.handle;
    const uint64_t offset = index * sizeof(VkDrawIndirectCommand);
    vkCmdBindPipeline(commands.handle, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->pipeline);
    trace_start_draw(commands.ut, commands.handle, (struct u_trace_address){&buffer, offset},
                     index);
    vkCmdDrawIndirect(commands.handle, buffer, offset, 1, 0);
    trace_end_draw(commands.ut, commands.handle);
}

static VkCommandBuffer drawing_secondary(const struct scene *scene, uint32_t index,
                                         VkRenderingFlags flags, VkCommandBufferUsageFlags usage)
{
    const VkCommandBufferInheritanceRenderingInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        .flags = flags,
        .viewMask = scene->view_mask,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &format,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
    };
    const struct commands commands =
        stage_allocate(scene->stage, VK_COMMAND_BUFFER_LEVEL_SECONDARY, "secondary");
    stage_begin(commands, usage | VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &rendering);
    draw(scene, commands, index);
    stage_end(commands);
    return commands.handle;
}

static VkCommandBuffer record_first(const struct scene *scene)
{
    const struct commands commands = stage_primary(scene->stage, "suspends", 0);
    vkx_transition(commands.handle, scene->image.handle, VK_IMAGE_LAYOUT_UNDEFINED,
                   VK_IMAGE_LAYOUT_GENERAL);
    stage_open(scene->stage, commands, "pass");
    begin_rendering(scene, commands, VK_RENDERING_SUSPENDING_BIT);
    draw(scene, commands, 0);
    end_rendering(commands);
    stage_end(commands);
    return commands.handle;
}

static VkCommandBuffer record_middle(const struct scene *scene)
{
    const struct commands commands = stage_primary(scene->stage, "continues", 0);
    begin_rendering(scene, commands, VK_RENDERING_RESUMING_BIT | VK_RENDERING_SUSPENDING_BIT);
    draw(scene, commands, 1);
    end_rendering(commands);
    stage_end(commands);
    return commands.handle;
}

static VkCommandBuffer record_last(const struct scene *scene)
{
    const VkRenderingFlags flags = VK_RENDERING_RESUMING_BIT;
    const VkCommandBuffer secondaries[] = {
        drawing_secondary(scene, 2, flags, 0),
        drawing_secondary(scene, 0, flags, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT),
        drawing_secondary(scene, 3, flags, 0),
    };
    const struct commands commands = stage_primary(scene->stage, "resumes", 0);
    begin_rendering(scene, commands, flags | VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
    stage_open(scene->stage, commands, "secondaries");
    if (scene->stage->tracer)
        u_trace_vk_execute(scene->stage->tracer, commands.handle, 3, secondaries);
    else
        vkCmdExecuteCommands(commands.handle, 3, secondaries);
    stage_close(scene->stage, commands);
    end_rendering(commands);
    stage_close(scene->stage, commands);

    /* Enough to cross the ends of query pools, while lavapipe still writes one query a view. */
    for (int i = 0; i < 200; i++) {
        stage_open(scene->stage, commands, "after");
        stage_close(scene->stage, commands);
    }
    stage_end(commands);
    return commands.handle;
}

static struct scene create_scene(struct stage *stage, long view_mask)
{
    const VkPipelineRenderingCreateInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .viewMask = (uint32_t)view_mask,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &format,
    };
    const struct vkx_image_info image = {format, STAGE_SIZE, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                         .layers = 3};
    const struct vkx_graphics_info graphics = {VKX_SPIRV(cover_vert), VKX_SPIRV(busy_frag),
                                               stage->bindings.layout, STAGE_SIZE,
                                               .next = &rendering};
    return (struct scene){stage, (uint32_t)view_mask, vkx_create_image(&stage->vk, image),
                          vkx_create_graphics_pipeline(&stage->vk, graphics)};
}

static void destroy_scene(struct scene *scene)
{
    vkDestroyPipeline(scene->stage->vk.device, scene->pipeline, NULL);
    vkx_destroy_image(&scene->stage->vk, &scene->image);
}

/* A pass that is suspended across three command buffers, with secondaries and indirect draws. For
 * engines only. In round r, draw i has 3 * r vertices and i + 1 instances. */
void scene_passes(struct stage *stage, long view_mask)
{
    struct scene scene = create_scene(stage, view_mask);
    const VkCommandBuffer handles[] = {record_first(&scene), record_middle(&scene),
                                       record_last(&scene)};
    VkDrawIndirectCommand *draws = stage->buffer.data;
    for (uint32_t round = 1; round <= 2; round++) {
        for (uint32_t i = 0; i < 4; i++)
            draws[i] = (VkDrawIndirectCommand){3 * round, i + 1, 0, 0};
        VKX_CHECK(stage_run(stage, stage_batch(handles, 3)));
    }
    destroy_scene(&scene);
}

static void labelled_draw(const struct scene *scene, struct commands commands, const char *name,
                          uint32_t vertices)
{
    vkCmdBindPipeline(commands.handle, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->pipeline);
    stage_open(scene->stage, commands, name);
    vkCmdDraw(commands.handle, vertices, 1, 0, 0);
    stage_close(scene->stage, commands);
}

/* In the range "scene", a pass with a clear and three labelled draws, which may be suspended
 * between two command buffers. Then a pass with one draw, in a range that ends inside it. */
void scene_labelled_pass(struct stage *stage, long suspended)
{
    struct scene scene = create_scene(stage, 0);
    struct commands commands = stage_primary(stage, "first", 0);
    VkCommandBuffer handles[2] = {commands.handle};
    vkx_transition(commands.handle, scene.image.handle, VK_IMAGE_LAYOUT_UNDEFINED,
                   VK_IMAGE_LAYOUT_GENERAL);
    stage_open(stage, commands, "scene");
    begin_rendering(&scene, commands, suspended ? VK_RENDERING_SUSPENDING_BIT : 0);
    vkCmdClearAttachments(commands.handle, 1,
                          &(VkClearAttachment){.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT}, 1,
                          &(VkClearRect){.rect.extent = STAGE_SIZE, .layerCount = 1});
    labelled_draw(&scene, commands, "terrain", 30);
    labelled_draw(&scene, commands, "sky", 3);
    if (suspended) {
        end_rendering(commands);
        stage_end(commands);
        commands = stage_primary(stage, "second", 0);
        handles[1] = commands.handle;
        begin_rendering(&scene, commands, VK_RENDERING_RESUMING_BIT);
    }
    labelled_draw(&scene, commands, "terrain", 30);
    end_rendering(commands);
    stage_close(stage, commands);

    vkx_barrier(commands.handle);
    stage_open(stage, commands, "ends inside");
    begin_rendering(&scene, commands, 0);
    vkCmdDraw(commands.handle, 3, 1, 0, 0);
    stage_close(stage, commands);
    end_rendering(commands);
    stage_end(commands);
    VKX_CHECK(stage_run(stage, stage_batch(handles, suspended ? 2 : 1)));
    destroy_scene(&scene);
}
