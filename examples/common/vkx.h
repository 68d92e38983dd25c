/* Vulkan without a window, for the examples, tests and benchmarks.
 *
 * A call that fails prints the cause and exits. The caller owns all that is created: structures
 * go back to the matching vkx_destroy_*(), and plain handles to Vulkan's own vkDestroy*().
 * Threading follows Vulkan's rules for the device's one queue and one command pool. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

#define VKX_CHECK(call) vkx_check((call), #call)
#define VKX_INSTANCE_PROC(vk, name) ((PFN_##name)vkGetInstanceProcAddr((vk)->instance, #name))
#define VKX_DEVICE_PROC(vk, name) ((PFN_##name)vkGetDeviceProcAddr((vk)->device, #name))

void vkx_check(VkResult result, const char *what);

/* Device: device.c */

struct vkx {
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t queue_family; /* has graphics and compute */
    VkQueue queue;
    VkCommandPool command_pool; /* its buffers can be reset one by one */
};

/* Lists of extensions end with NULL, or are NULL. VK_EXT_debug_utils is always enabled.
 * Chooses a real GPU before a software one. */
void vkx_create_instance(struct vkx *vk, uint32_t api_version, const char *const *extensions);
/* `features` is the pNext chain of VkDeviceCreateInfo, or NULL. */
void vkx_create_device(struct vkx *vk, const void *features, const char *const *extensions);
/* Waits for the device, then destroys it and the instance. */
void vkx_destroy(struct vkx *vk);

bool vkx_has_instance_extension(const char *name);
bool vkx_has_device_extension(const struct vkx *vk, const char *name);

/* Buffers and images: resources.c */

struct vkx_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *data; /* mapped, coherent, and zero at first */
};

struct vkx_image_info {
    VkFormat format;
    VkExtent2D size;
    VkImageUsageFlags usage;
    uint32_t layers;               /* 0 means 1 */
    VkSampleCountFlagBits samples; /* 0 means 1 */
};

struct vkx_image {
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view; /* of all layers; null if the usage is only for transfers */
    struct vkx_image_info info;
};

/* A colour image with a render pass that clears and stores it. */
struct vkx_target {
    struct vkx_image image;
    VkRenderPass render_pass;
    VkFramebuffer framebuffer;
};

struct vkx_buffer vkx_create_buffer(const struct vkx *vk, VkDeviceSize size,
                                    VkBufferUsageFlags usage);
void vkx_destroy_buffer(const struct vkx *vk, struct vkx_buffer *buffer);

struct vkx_image vkx_create_image(const struct vkx *vk, struct vkx_image_info info);
void vkx_destroy_image(const struct vkx *vk, struct vkx_image *image);

/* The pass is ordered after all earlier commands and before all later ones, and leaves the image
 * in `final_layout`. COLOR_ATTACHMENT is added to the usage. */
struct vkx_target vkx_create_target(const struct vkx *vk, struct vkx_image_info info,
                                    VkImageLayout final_layout);
void vkx_destroy_target(const struct vkx *vk, struct vkx_target *target);

/* Pipelines: pipelines.c */

struct vkx_spirv {
    const uint32_t *words;
    size_t size;
};

/* For an array from `glslangValidator --vn`. */
#define VKX_SPIRV(array) ((struct vkx_spirv){(array), sizeof(array)})

/* A layout with push constants and one descriptor set, both visible to all stages. */
struct vkx_bindings {
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
};

/* A storage buffer, or else an image in SHADER_READ_ONLY_OPTIMAL with its sampler. */
struct vkx_binding {
    VkBuffer buffer;
    VkImageView view;
    VkSampler sampler;
};

/* Triangle lists with no vertex input, into one colour attachment. */
struct vkx_graphics_info {
    struct vkx_spirv vertex, fragment;
    VkPipelineLayout layout;
    VkExtent2D size;
    VkRenderPass render_pass; /* null for dynamic rendering */
    const void *next;         /* the pNext chain, such as VkPipelineRenderingCreateInfo */
    bool dynamic_scissor;     /* the caller sets it with vkCmdSetScissor() */
};

/* Binding i is resources[i]. With a count of 0 there is no set. */
struct vkx_bindings vkx_create_bindings(const struct vkx *vk, uint32_t push_constant_size,
                                        const struct vkx_binding *resources, uint32_t count);
void vkx_destroy_bindings(const struct vkx *vk, struct vkx_bindings *bindings);

VkShaderModule vkx_create_shader(const struct vkx *vk, struct vkx_spirv code);
VkPipeline vkx_create_compute_pipeline(const struct vkx *vk, VkPipelineLayout layout,
                                       struct vkx_spirv code);
VkPipeline vkx_create_graphics_pipeline(const struct vkx *vk, struct vkx_graphics_info info);

/* Commands: commands.c */

/* Freed with the pool, unless the caller does it sooner. */
VkCommandBuffer vkx_allocate_commands(const struct vkx *vk, VkCommandBufferLevel level);
void vkx_begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage);
/* `commands` has been ended. */
void vkx_submit_and_wait(const struct vkx *vk, VkCommandBuffer commands);

void vkx_begin_pass(VkCommandBuffer commands, const struct vkx_target *target,
                    VkSubpassContents contents);
/* Makes all earlier writes visible to all later commands, and to the host. */
void vkx_barrier(VkCommandBuffer commands);
/* A barrier of the same strength that changes the layout of a whole colour image. */
void vkx_transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to);

void vkx_begin_label(const struct vkx *vk, VkCommandBuffer commands, const char *text);
void vkx_end_label(const struct vkx *vk, VkCommandBuffer commands);
void vkx_set_name(const struct vkx *vk, VkObjectType type, uint64_t handle, const char *name);
