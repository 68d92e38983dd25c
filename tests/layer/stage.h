/* What the scenes share. They know nothing of utrace: only the layer traces them. */
#pragma once

#include "../../examples/common/vkx.h"

#define FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define SIZE ((VkExtent2D){32, 16})
#define STYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CALL(stage, name) VKX_DEVICE_PROC(&(stage)->vk, name)
#define EXPECT(condition) vkx_check((condition) ? VK_SUCCESS : VK_ERROR_UNKNOWN, #condition)

struct stage {
    struct vkx vk;
    struct vkx_bindings bindings;
    struct vkx_target target;
    struct vkx_image layered; /* two layers, in the GENERAL layout, for dynamic rendering */
    VkPipeline in_pass, in_rendering, compute;
    struct vkx_buffer arguments; /* for indirect commands; no TRANSFER_SRC */
    VkCommandBuffer commands;    /* begun; stage_close() submits it unless it is null */
};

struct scene {
    const char *name;
    void (*play)(struct stage *stage);
    /* Either may be NULL. Both add to what every stage has, except that a lone
     * VkPhysicalDeviceFeatures2 replaces the core features. */
    void *features;
    const char *const *extensions;
};

/* Each ends with a NULL name. */
extern const struct scene address_scenes[], cpu_scenes[], name_scenes[], command_scenes[],
    hard_scenes[], new_scenes[], statistics_scenes[];

void scene_mixed(struct stage *stage);

/* The code of `compute`. */
extern const struct vkx_spirv idle_kernel;
extern const struct vkx_spirv dot_vertices, white_fragments;
/* A fragment shader that no pipeline of the stage has. */
extern const struct vkx_spirv black_fragments;

/* Opening submits one command buffer, named "setup". */
void stage_open(struct stage *stage, void *features, const char *const *extensions);
void stage_close(struct stage *stage);

VkCommandBuffer begin_primary(const struct stage *stage, VkCommandBufferUsageFlags usage);
VkCommandBuffer begin_secondary(const struct stage *stage, VkCommandBufferUsageFlags usage,
                                VkRenderPass pass, VkRenderingFlags flags, uint32_t view_mask);
void end_commands(VkCommandBuffer commands);
/* Submits `stage->commands` now. */
void finish(struct stage *stage);
/* Leaves `stage->commands` unsubmitted. */
void discard_commands(struct stage *stage);
void submit(const struct stage *stage, uint32_t count, const VkCommandBuffer *commands);

VkPipeline create_graphics(const struct stage *stage, VkRenderPass pass, uint32_t view_mask);
VkPipeline create_graphics_with(const struct stage *stage, VkRenderPass pass, uint32_t view_mask,
                                struct vkx_spirv fragment);
VkPipeline create_graphics_from(const struct stage *stage, VkRenderPass pass, uint32_t view_mask,
                                struct vkx_spirv vertex, struct vkx_spirv fragment);
/* The caller destroys its module. */
VkPipelineShaderStageCreateInfo shader_stage(const struct stage *stage, VkShaderStageFlagBits kind,
                                             struct vkx_spirv code);
/* It is named "meshlets", and draws nothing in the stage's render pass. */
VkPipeline create_mesh_pipeline(const struct stage *stage);
void begin_rendering(const struct stage *stage, VkCommandBuffer commands, VkRenderingFlags flags,
                     uint32_t view_mask);
void draw(VkCommandBuffer commands, VkPipeline pipeline, uint32_t vertices);
void dispatch(const struct stage *stage, VkCommandBuffer commands, uint32_t groups);

/* Has the GPU write `words` to the start of `buffer`, so that no reading by the CPU finds them. */
void write_words(VkCommandBuffer commands, VkBuffer buffer, const uint32_t *words, size_t size);

struct addressed {
    struct vkx_buffer buffer;
    VkDeviceAddress address;
};

#define ADDRESSED_SIZE 65536

/* `next` is the chain of its create info. */
struct addressed create_addressed(const struct stage *stage, VkBufferUsageFlags usage,
                                  const void *next);
