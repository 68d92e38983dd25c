/* What the scenes share. A scene is traced either as an engine traces itself, or by the layer, for
 * which the same ranges become debug labels. */
#pragma once

#include <utrace/vulkan.h>

#include "../../examples/common/vkx.h"

#define STAGE_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define STAGE_SIZE ((VkExtent2D){128, 128})

struct stage {
    struct vkx vk;
    bool is_engine;
    struct u_trace_vk_device *tracer;
    struct u_trace_vk_queue *queue;
    VkFence fence;
    struct vkx_buffer buffer;
    struct vkx_bindings bindings;
    VkPipeline compute; /* made on first use */
};

struct commands {
    VkCommandBuffer handle;
    struct u_trace *ut;
};

void stage_init(struct stage *stage, bool is_engine, uint32_t family);
void stage_fini(struct stage *stage);

struct commands stage_allocate(struct stage *stage, VkCommandBufferLevel level, const char *name);
/* `inherited` is the pNext chain of a secondary's inheritance, or NULL. */
void stage_begin(struct commands commands, VkCommandBufferUsageFlags usage, const void *inherited);
void stage_end(struct commands commands);
/* Allocates and begins. */
struct commands stage_primary(struct stage *stage, const char *name,
                              VkCommandBufferUsageFlags usage);

void stage_open(const struct stage *stage, struct commands commands, const char *name);
void stage_close(const struct stage *stage, struct commands commands);

/* Each is a range of that name. */
void stage_fill(const struct stage *stage, struct commands commands, const char *name);
void stage_dispatch(struct stage *stage, struct commands commands, const char *name,
                    uint32_t groups);
/* The same, with no barrier after it. */
void stage_dispatch_unordered(struct stage *stage, struct commands commands, const char *name,
                              uint32_t groups);

VkSubmitInfo stage_batch(const VkCommandBuffer *handles, uint32_t count);
VkResult stage_submit(const struct stage *stage, const VkSubmitInfo *batches, uint32_t count,
                      VkFence fence);
/* Submits, waits, and prints "window BEFORE AFTER" in boot time. */
VkResult stage_run(const struct stage *stage, VkSubmitInfo batch);

uint64_t stage_boot_ns(void);
void stage_sleep_ms(long ms);

/* The scenes, which take one number. */
void scene_paced(struct stage *stage, long idle_ms);
void scene_steady(struct stage *stage, long groups);
void scene_once(struct stage *stage, long count);
void scene_scaling(struct stage *stage, long rounds);
void scene_observed(struct stage *stage, long groups);
void scene_repeats(struct stage *stage, long count);
void scene_backlog(struct stage *stage, long count);
void scene_semaphore(struct stage *stage, long signal_after_ms);
void scene_second_batch(struct stage *stage, long signal_after_ms);
void scene_bare_wait(struct stage *stage, long count);
void scene_trailing_wait(struct stage *stage, long unused);
void scene_event(struct stage *stage, long set_after_ms);
void scene_loss(struct stage *stage, long count);
void scene_passes(struct stage *stage, long view_mask);
void scene_overlap(struct stage *stage, long count);
void scene_labelled_pass(struct stage *stage, long suspended);
void scene_mistake(struct stage *stage, long count);
