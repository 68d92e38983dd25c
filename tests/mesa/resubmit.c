/* Submits the same command buffers again and again, which makes a driver clone their events. One
 * holds a secondary, and more events than fit in one timestamp buffer. */
#include <stdint.h>
#include <string.h>

#include "busy.comp.h"
#include "busy.frag.h"
#include "cover.vert.h"
#include "vkx.h"

enum {
    DISPATCHES = 300,
    SUBMITS = 4,
};

int main(void)
{
    struct vkx vk;
    vkx_create_instance(&vk, VK_API_VERSION_1_1, NULL);
    vkx_create_device(&vk, NULL, NULL);
    struct vkx_buffer buffer = vkx_create_buffer(
        &vk, 1 << 16, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
    memcpy(buffer.data, &(VkDispatchIndirectCommand){7, 5, 3}, sizeof(VkDispatchIndirectCommand));
    struct vkx_bindings bindings =
        vkx_create_bindings(&vk, 0, &(struct vkx_binding){.buffer = buffer.handle}, 1);
    VkExtent2D size = {1024, 1024};
    struct vkx_target target = vkx_create_target(
        &vk, (struct vkx_image_info){.format = VK_FORMAT_R8G8B8A8_UNORM, .size = size},
        VK_IMAGE_LAYOUT_GENERAL);
    VkPipeline compute = vkx_create_compute_pipeline(&vk, bindings.layout, VKX_SPIRV(busy_comp));
    VkPipeline graphics = vkx_create_graphics_pipeline(
        &vk, (struct vkx_graphics_info){.vertex = VKX_SPIRV(cover_vert),
                                        .fragment = VKX_SPIRV(busy_frag),
                                        .layout = bindings.layout,
                                        .size = size,
                                        .render_pass = target.render_pass});

    VkCommandBuffer secondary = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    vkx_begin_commands(secondary, 0);
    vkCmdBindPipeline(secondary, VK_PIPELINE_BIND_POINT_COMPUTE, compute);
    vkCmdBindDescriptorSets(secondary, VK_PIPELINE_BIND_POINT_COMPUTE, bindings.layout, 0, 1,
                            &bindings.set, 0, NULL);
    for (uint32_t i = 1; i <= DISPATCHES; i++)
        vkCmdDispatch(secondary, 1 + i % 3, 1, 1);
    vkCmdDispatchIndirect(secondary, buffer.handle, 0);
    VKX_CHECK(vkEndCommandBuffer(secondary));

    VkCommandBuffer simulation = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_begin_commands(simulation, 0);
    vkCmdExecuteCommands(simulation, 1, &secondary);
    VKX_CHECK(vkEndCommandBuffer(simulation));

    VkCommandBuffer scene = vkx_allocate_commands(&vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkx_begin_commands(scene, 0);
    vkx_begin_label(&vk, scene, "scene");
    vkx_begin_pass(scene, &target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(scene, VK_PIPELINE_BIND_POINT_GRAPHICS, graphics);
    vkCmdDraw(scene, 3, 1, 0, 0);
    vkCmdDraw(scene, 3, 2, 0, 0);
    vkCmdEndRenderPass(scene);
    vkx_end_label(&vk, scene);
    VKX_CHECK(vkEndCommandBuffer(scene));

    for (int i = 0; i < SUBMITS; i++) {
        vkx_submit_and_wait(&vk, simulation);
        vkx_submit_and_wait(&vk, scene);
    }

    vkDestroyPipeline(vk.device, graphics, NULL);
    vkDestroyPipeline(vk.device, compute, NULL);
    vkx_destroy_target(&vk, &target);
    vkx_destroy_bindings(&vk, &bindings);
    vkx_destroy_buffer(&vk, &buffer);
    vkx_destroy(&vk);
    return 0;
}
