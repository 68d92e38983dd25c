/* Draws orbiting balls and their shadows: one dispatch and three render passes, each labelled. */
#pragma once

#include "vkx.h"

enum pass {
    PASS_PARTICLES,
    PASS_SHADOWS,
    PASS_SCENE,
    PASS_POST_PROCESSING,
    PASS_COUNT
};

extern const char *const pass_names[PASS_COUNT];

enum {
    FRAME_WIDTH = 400,
    FRAME_HEIGHT = 300,
    FRAME_BYTES = FRAME_WIDTH * FRAME_HEIGHT * 4,
};

struct frame {
    float time;
    uint32_t particle_count;            /* at most MAX_PARTICLES */
    uint32_t extra_percent[PASS_COUNT]; /* of its work that each pass does twice, to no effect */
};

enum {
    MAX_PARTICLES = 1024
};

struct renderer {
    const struct vkx *vk;
    struct vkx_buffer particles;
    struct vkx_buffer pixels; /* the last frame, as RGBA */
    struct vkx_target shadow_map, scene, output;
    VkSampler sampler;
    struct vkx_bindings scene_bindings, post_bindings;
    VkPipeline move_particles, cast_shadows, draw_ground, draw_balls, bloom;
};

void renderer_init(struct renderer *renderer, const struct vkx *vk);
void renderer_finish(struct renderer *renderer);

/* The commands leave the picture in `pixels`, and in `output` as a source for transfers. */
void renderer_record(const struct renderer *renderer, VkCommandBuffer commands,
                     const struct frame *frame);
