/* An engine that traces itself, with no layer: a particle system whose one command buffer is
 * recorded once and submitted every frame. Try:
 *
 *     UTRACE=print,indirects ./engine
 *     utrace record -- ./engine
 */
#include <stdio.h>

#include <utrace/cpu.h>
#include <utrace/vulkan.h>

#include "engine_tracepoints.h"
#include "particles.comp.h"
#include "vkx.h"

enum {
    FRAMES = 30,
    GROUPS_PER_FRAME = 4,
    PARTICLES = FRAMES * GROUPS_PER_FRAME * 64,
};

struct world {
    VkDispatchIndirectCommand size;
    uint32_t padding;
    float height[PARTICLES];
};

struct engine {
    struct vkx vk;
    struct u_trace_vk_device *tracer;
    struct u_trace_vk_queue *queue;
    struct vkx_buffer world;
    struct vkx_bindings bindings;
    VkPipeline pipeline;
};

static void create_device(struct engine *engine)
{
    struct vkx *vk = &engine->vk;
    vkx_create_instance(vk, VK_API_VERSION_1_1, NULL);

    /* Optional: it gives GPU work its exact place beside the CPU's scopes. */
    const char *extensions[] = {VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME, NULL};
    if (!vkx_has_device_extension(vk, extensions[0]))
        extensions[0] = NULL;
    vkx_create_device(vk, NULL, extensions);

    /* An engine passes the very structure that it created its device with. */
    const VkDeviceCreateInfo create_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos =
            &(VkDeviceQueueCreateInfo){.queueFamilyIndex = vk->queue_family, .queueCount = 1},
        .enabledExtensionCount = extensions[0] != NULL,
        .ppEnabledExtensionNames = extensions,
    };
    engine->tracer = u_trace_vk_device_create(&(struct u_trace_vk_device_params){
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        .instance = vk->instance,
        .physical_device = vk->physical_device,
        .device = vk->device,
        .create_info = &create_info,
    });
    engine->queue =
        u_trace_vk_queue_create(engine->tracer, vk->queue, vk->queue_family, "particles");
    VKX_CHECK(engine->queue ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY);
}

static void create_world(struct engine *engine)
{
    /* TRANSFER_SRC lets the tracer copy the indirect argument. */
    engine->world =
        vkx_create_buffer(&engine->vk, sizeof(struct world),
                          VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                              VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    engine->bindings = vkx_create_bindings(
        &engine->vk, sizeof(uint32_t), &(struct vkx_binding){.buffer = engine->world.handle}, 1);
    engine->pipeline = vkx_create_compute_pipeline(&engine->vk, engine->bindings.layout,
                                                   VKX_SPIRV(particles_comp));
}

static void push(const struct engine *engine, VkCommandBuffer commands, uint32_t spawned_groups)
{
    vkCmdPushConstants(commands, engine->bindings.layout, VK_SHADER_STAGE_ALL, 0,
                       sizeof(spawned_groups), &spawned_groups);
}

static void record_step(struct engine *engine, VkCommandBuffer commands, struct u_trace *ut)
{
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VKX_CHECK(vkBeginCommandBuffer(commands, &begin));
    u_trace_vk_begin(ut, &begin);
    trace_start_step(ut, commands);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, engine->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, engine->bindings.layout, 0, 1,
                            &engine->bindings.set, 0, NULL);

    trace_start_spawn(ut, commands, GROUPS_PER_FRAME);
    push(engine, commands, GROUPS_PER_FRAME);
    vkCmdDispatch(commands, 1, 1, 1);
    trace_end_spawn(ut, commands);
    vkx_barrier(commands);

    trace_start_simulate(ut, commands, (struct u_trace_address){.bo = &engine->world.handle});
    push(engine, commands, 0);
    vkCmdDispatchIndirect(commands, engine->world.handle, 0);
    trace_end_simulate(ut, commands);
    vkx_barrier(commands);

    trace_end_step(ut, commands);
    u_trace_vk_end(ut);
    VKX_CHECK(vkEndCommandBuffer(commands));
}

static void run_frame(const struct engine *engine, VkCommandBuffer commands)
{
    U_TRACE_FUNC();
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    VKX_CHECK(u_trace_vk_submit(engine->queue, 1, &submit, VK_NULL_HANDLE));
    VKX_CHECK(vkQueueWaitIdle(engine->vk.queue));
    u_trace_vk_end_frame(engine->queue);
    U_TRACE_FRAME();
}

int main(void)
{
    struct engine engine;
    engine_tracepoint_config_variable();
    create_device(&engine);
    create_world(&engine);

    VkCommandBuffer commands = vkx_allocate_commands(&engine.vk, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    struct u_trace *ut = u_trace_vk_attach(engine.tracer, commands, engine.vk.queue_family,
                                           VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    record_step(&engine, commands, ut);
    for (int frame = 0; frame < FRAMES; frame++)
        run_frame(&engine, commands);

    u_trace_vk_detach(ut);
    u_trace_vk_device_destroy(engine.tracer);
    const struct world *world = engine.world.data;
    printf("%u groups of particles after %d frames\n", world->size.x, FRAMES);

    vkDestroyPipeline(engine.vk.device, engine.pipeline, NULL);
    vkx_destroy_bindings(&engine.vk, &engine.bindings);
    vkx_destroy_buffer(&engine.vk, &engine.world);
    vkx_destroy(&engine.vk);
    return 0;
}
