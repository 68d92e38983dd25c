#include "renderer.h"

#include <utrace/cpu.h>
#include <utrace/vulkan.h>

#include "bloom.frag.h"
#include "ground.frag.h"
#include "particles.comp.h"
#include "screen.vert.h"
#include "sprite.frag.h"
#include "sprite.vert.h"

enum {
    SHADOW_MAP_SIZE = 256,
    PARTICLES_PER_GROUP = 64,
};

const char *const pass_names[PASS_COUNT] = {"particles", "shadows", "scene", "post-processing"};

static struct vkx_target create_target(const struct vkx *vk, uint32_t width, uint32_t height,
                                       VkImageUsageFlags usage)
{
    struct vkx_image_info info = {
        .format = VK_FORMAT_R8G8B8A8_UNORM,
        .size = {width, height},
        .usage = usage,
    };
    return vkx_create_target(vk, info,
                             usage == VK_IMAGE_USAGE_SAMPLED_BIT
                                 ? VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL
                                 : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
}

static void create_resources(struct renderer *r)
{
    U_TRACE_FUNC();
    const struct vkx *vk = r->vk;
    r->particles =
        vkx_create_buffer(vk, sizeof(float[MAX_PARTICLES][4]), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    r->pixels = vkx_create_buffer(vk, FRAME_BYTES, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    r->shadow_map = create_target(vk, SHADOW_MAP_SIZE, SHADOW_MAP_SIZE, VK_IMAGE_USAGE_SAMPLED_BIT);
    r->scene = create_target(vk, FRAME_WIDTH, FRAME_HEIGHT, VK_IMAGE_USAGE_SAMPLED_BIT);
    r->output = create_target(vk, FRAME_WIDTH, FRAME_HEIGHT, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);

    VkSamplerCreateInfo sampler = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
    };
    VKX_CHECK(vkCreateSampler(vk->device, &sampler, NULL, &r->sampler));

    struct vkx_binding scene_inputs[] = {
        {.buffer = r->particles.handle},
        {.view = r->shadow_map.image.view, .sampler = r->sampler},
    };
    struct vkx_binding post_input = {.view = r->scene.image.view, .sampler = r->sampler};
    r->scene_bindings = vkx_create_bindings(vk, sizeof(float), scene_inputs, 2);
    r->post_bindings = vkx_create_bindings(vk, 0, &post_input, 1);
}

static VkPipeline create_pipeline(const struct renderer *r, const char *name,
                                  const struct vkx_target *target, struct vkx_spirv vertex,
                                  struct vkx_spirv fragment)
{
    U_TRACE_SCOPE("compile %s", name);
    struct vkx_graphics_info info = {
        .vertex = vertex,
        .fragment = fragment,
        .layout = target == &r->output ? r->post_bindings.layout : r->scene_bindings.layout,
        .size = target->image.info.size,
        .render_pass = target->render_pass,
        .dynamic_scissor = true,
    };
    VkPipeline pipeline = vkx_create_graphics_pipeline(r->vk, info);
    vkx_set_name(r->vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, name);
    return pipeline;
}

static void create_pipelines(struct renderer *r)
{
    U_TRACE_FUNC();
    r->move_particles =
        vkx_create_compute_pipeline(r->vk, r->scene_bindings.layout, VKX_SPIRV(particles_comp));
    vkx_set_name(r->vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)r->move_particles, "move particles");

    struct vkx_spirv sprite = VKX_SPIRV(sprite_vert), screen = VKX_SPIRV(screen_vert);
    struct vkx_spirv ball = VKX_SPIRV(sprite_frag);
    r->cast_shadows = create_pipeline(r, "cast shadows", &r->shadow_map, sprite, ball);
    r->draw_ground = create_pipeline(r, "ground", &r->scene, screen, VKX_SPIRV(ground_frag));
    r->draw_balls = create_pipeline(r, "balls", &r->scene, sprite, ball);
    r->bloom = create_pipeline(r, "bloom", &r->output, screen, VKX_SPIRV(bloom_frag));
}

void renderer_init(struct renderer *r, const struct vkx *vk)
{
    r->vk = vk;
    create_resources(r);
    create_pipelines(r);
}

void renderer_finish(struct renderer *r)
{
    const struct vkx *vk = r->vk;
    VkPipeline pipelines[] = {r->move_particles, r->cast_shadows, r->draw_ground, r->draw_balls,
                              r->bloom};
    for (size_t i = 0; i < sizeof(pipelines) / sizeof(pipelines[0]); i++)
        vkDestroyPipeline(vk->device, pipelines[i], NULL);
    vkx_destroy_bindings(vk, &r->scene_bindings);
    vkx_destroy_bindings(vk, &r->post_bindings);
    vkDestroySampler(vk->device, r->sampler, NULL);
    vkx_destroy_target(vk, &r->shadow_map);
    vkx_destroy_target(vk, &r->scene);
    vkx_destroy_target(vk, &r->output);
    vkx_destroy_buffer(vk, &r->particles);
    vkx_destroy_buffer(vk, &r->pixels);
}

static void bind(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline,
                 const struct vkx_bindings *bindings)
{
    vkCmdBindPipeline(commands, point, pipeline);
    vkCmdBindDescriptorSets(commands, point, bindings->layout, 0, 1, &bindings->set, 0, NULL);
}

static void move_particles(const struct renderer *r, VkCommandBuffer commands,
                           const struct frame *frame, uint32_t percent)
{
    bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE, r->move_particles, &r->scene_bindings);
    vkCmdPushConstants(commands, r->scene_bindings.layout, VK_SHADER_STAGE_ALL, 0,
                       sizeof(frame->time), &frame->time);
    vkCmdDispatch(commands, MAX_PARTICLES / PARTICLES_PER_GROUP * percent / 100, 1, 1);
    vkx_barrier(commands);
}

static void draw_particles(const struct renderer *r, VkCommandBuffer commands, VkPipeline pipeline,
                           const struct vkx_target *target, uint32_t count)
{
    bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline, &r->scene_bindings);
    vkCmdSetScissor(commands, 0, 1, &(VkRect2D){.extent = target->image.info.size});
    vkCmdDraw(commands, 6, count, 0, 0);
}

static void cover_target(VkCommandBuffer commands, VkPipeline pipeline,
                         const struct vkx_bindings *bindings, uint32_t percent)
{
    bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline, bindings);
    vkCmdSetScissor(commands, 0, 1,
                    &(VkRect2D){.extent = {FRAME_WIDTH, FRAME_HEIGHT * percent / 100}});
    vkCmdDraw(commands, 3, 1, 0, 0);
}

/* Records the first `percent` of the pass's work. */
static void record_work(const struct renderer *r, VkCommandBuffer commands, enum pass pass,
                        const struct frame *frame, uint32_t percent)
{
    uint32_t particles = frame->particle_count * percent / 100;
    if (pass == PASS_PARTICLES) {
        move_particles(r, commands, frame, percent);
    } else if (pass == PASS_SHADOWS) {
        draw_particles(r, commands, r->cast_shadows, &r->shadow_map, particles);
    } else if (pass == PASS_SCENE) {
        cover_target(commands, r->draw_ground, &r->scene_bindings, percent);
        draw_particles(r, commands, r->draw_balls, &r->scene, particles);
    } else {
        cover_target(commands, r->bloom, &r->post_bindings, percent);
    }
}

static void record_pass(const struct renderer *r, VkCommandBuffer commands, enum pass pass,
                        const struct frame *frame)
{
    U_TRACE_SCOPE("record %s", pass_names[pass]);
    const struct vkx_target *targets[PASS_COUNT] = {
        [PASS_SHADOWS] = &r->shadow_map,
        [PASS_SCENE] = &r->scene,
        [PASS_POST_PROCESSING] = &r->output,
    };
    U_TRACE_VK_SCOPE(commands, pass_names[pass]);
    if (targets[pass])
        vkx_begin_pass(commands, targets[pass], VK_SUBPASS_CONTENTS_INLINE);
    /* The extra work comes first, so that the whole work overwrites it. */
    uint32_t extra = frame->extra_percent[pass];
    if (extra % 100)
        record_work(r, commands, pass, frame, extra % 100);
    for (uint32_t i = 0; i <= extra / 100; i++)
        record_work(r, commands, pass, frame, 100);
    if (targets[pass])
        vkCmdEndRenderPass(commands);
}

void renderer_record(const struct renderer *r, VkCommandBuffer commands, const struct frame *frame)
{
    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        record_pass(r, commands, pass, frame);

    VkBufferImageCopy whole = {
        .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
        .imageExtent = {FRAME_WIDTH, FRAME_HEIGHT, 1},
    };
    vkCmdCopyImageToBuffer(commands, r->output.image.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                           r->pixels.handle, 1, &whole);
    vkx_barrier(commands);
}
