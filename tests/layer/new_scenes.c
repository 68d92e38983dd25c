/* What only current headers and drivers have. */
#include "stage.h"

#ifdef VK_KHR_maintenance10

#include "idle.rgen.h"

static void mesh(struct stage *stage)
{
    VkPipeline pipeline = create_mesh_pipeline(stage);
    VkCommandBuffer commands = stage->commands;
    VkBuffer arguments = stage->arguments.handle;
    write_words(commands, arguments, (uint32_t[]){1, 4, 3, 2}, 16);
    vkx_begin_pass(commands, &stage->target, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    CALL(stage, vkCmdDrawMeshTasksEXT)(commands, 1, 2, 3);
    CALL(stage, vkCmdDrawMeshTasksIndirectEXT)(commands, arguments, 4, 1, 12);
    CALL(stage, vkCmdDrawMeshTasksIndirectCountEXT)(commands, arguments, 4, arguments, 0, 5, 12);
    vkCmdEndRenderPass(commands);
    finish(stage);
    vkDestroyPipeline(stage->vk.device, pipeline, NULL);
}

static void shader_objects(struct stage *stage)
{
    const VkShaderCreateInfoEXT info = {STYPE(SHADER_CREATE_INFO_EXT),
                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                        .codeSize = idle_kernel.size,
                                        .pCode = idle_kernel.words,
                                        .pName = "main"};
    VkShaderEXT shader;
    VKX_CHECK(CALL(stage, vkCreateShadersEXT)(stage->vk.device, 1, &info, NULL, &shader));
    vkx_set_name(&stage->vk, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shader, "object");
    dispatch(stage, stage->commands, 1);
    CALL(stage, vkCmdBindShadersEXT)(stage->commands, 1, &info.stage, &shader);
    vkCmdDispatch(stage->commands, 2, 1, 1);
    dispatch(stage, stage->commands, 3);
    finish(stage);
    CALL(stage, vkDestroyShaderEXT)(stage->vk.device, shader, NULL);
}

static void rays(struct stage *stage)
{
    const VkPipelineShaderStageCreateInfo shader =
        shader_stage(stage, VK_SHADER_STAGE_RAYGEN_BIT_KHR, VKX_SPIRV(idle_rgen));
    const VkRayTracingShaderGroupCreateInfoKHR group = {
        STYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), .closestHitShader = VK_SHADER_UNUSED_KHR,
        .anyHitShader = VK_SHADER_UNUSED_KHR, .intersectionShader = VK_SHADER_UNUSED_KHR};
    const VkRayTracingPipelineCreateInfoKHR info = {STYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
                                                    .stageCount = 1,
                                                    .pStages = &shader,
                                                    .groupCount = 1,
                                                    .pGroups = &group,
                                                    .layout = stage->bindings.layout};
    VkDevice device = stage->vk.device;
    VkPipeline pipeline;
    VKX_CHECK(CALL(stage, vkCreateRayTracingPipelinesKHR)(device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                          &info, NULL, &pipeline));
    vkx_set_name(&stage->vk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "rays");
    struct addressed table = create_addressed(
        stage, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT,
        NULL);
    VKX_CHECK(CALL(stage, vkGetRayTracingShaderGroupHandlesKHR)(device, pipeline, 0, 1, 32,
                                                                table.buffer.data));
    *(VkTraceRaysIndirectCommand2KHR *)((char *)table.buffer.data + 256) =
        (VkTraceRaysIndirectCommand2KHR){table.address, 32, .width = 5, .height = 6, .depth = 7};

    VkCommandBuffer commands = stage->commands;
    const VkStridedDeviceAddressRegionKHR raygen = {table.address, 32, 32}, none = {0};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
    CALL(stage, vkCmdTraceRaysKHR)(commands, &raygen, &none, &none, &none, 2, 3, 4);
    CALL(stage, vkCmdTraceRaysIndirectKHR)
    (commands, &raygen, &none, &none, &none,
     table.address + 256 + offsetof(VkTraceRaysIndirectCommand2KHR, width));
    CALL(stage, vkCmdTraceRaysIndirect2KHR)(commands, table.address + 256);
    finish(stage);
    vkx_destroy_buffer(&stage->vk, &table.buffer);
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyShaderModule(device, shader.module, NULL);
}

static void acceleration(struct stage *stage)
{
    struct addressed input = create_addressed(
        stage, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR, NULL);
    struct addressed scratch = create_addressed(stage, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    struct addressed store =
        create_addressed(stage, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR, NULL);
    VkAccelerationStructureKHR structures[2];
    for (size_t i = 0; i < 2; i++) {
        ((VkAabbPositionsKHR *)input.buffer.data)[i] = (VkAabbPositionsKHR){0, 0, 0, 1, 1, 1};
        const VkAccelerationStructureCreateInfoKHR info = {
            STYPE(ACCELERATION_STRUCTURE_CREATE_INFO_KHR), .buffer = store.buffer.handle,
            .offset = i * ADDRESSED_SIZE / 2, .size = ADDRESSED_SIZE / 2,
            .type = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR};
        VKX_CHECK(CALL(stage, vkCreateAccelerationStructureKHR)(stage->vk.device, &info, NULL,
                                                                &structures[i]));
    }
    const VkAccelerationStructureGeometryKHR boxes = {
        STYPE(ACCELERATION_STRUCTURE_GEOMETRY_KHR), .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR,
        .geometry.aabbs = {STYPE(ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR),
                           .data.deviceAddress = input.address,
                           .stride = sizeof(VkAabbPositionsKHR)}};
    const VkAccelerationStructureBuildGeometryInfoKHR build = {
        STYPE(ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR),
        .type = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .dstAccelerationStructure = structures[0],
        .geometryCount = 1,
        .pGeometries = &boxes,
        .scratchData.deviceAddress = scratch.address};
    const VkAccelerationStructureBuildRangeInfoKHR *range =
        &(VkAccelerationStructureBuildRangeInfoKHR){.primitiveCount = 2};
    CALL(stage, vkCmdBuildAccelerationStructuresKHR)(stage->commands, 1, &build, &range);
    vkx_barrier(stage->commands);
    const VkCopyAccelerationStructureInfoKHR copy = {STYPE(COPY_ACCELERATION_STRUCTURE_INFO_KHR),
                                                     NULL, structures[0], structures[1],
                                                     VK_COPY_ACCELERATION_STRUCTURE_MODE_CLONE_KHR};
    CALL(stage, vkCmdCopyAccelerationStructureKHR)(stage->commands, &copy);
    finish(stage);
    for (size_t i = 0; i < 2; i++)
        CALL(stage, vkDestroyAccelerationStructureKHR)(stage->vk.device, structures[i], NULL);
    vkx_destroy_buffer(&stage->vk, &input.buffer);
    vkx_destroy_buffer(&stage->vk, &scratch.buffer);
    vkx_destroy_buffer(&stage->vk, &store.buffer);
}

/* Its chains are in read-only memory. The second starts with a structure that old headers lack. */
static void newer_program(struct stage *stage)
{
    static const VkBufferUsageFlags2CreateInfo usage = {
        STYPE(BUFFER_USAGE_FLAGS_2_CREATE_INFO),
        .usage = VK_BUFFER_USAGE_2_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_2_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_2_SHADER_DEVICE_ADDRESS_BIT};
    static const VkBufferOpaqueCaptureAddressCreateInfo known = {
        STYPE(BUFFER_OPAQUE_CAPTURE_ADDRESS_CREATE_INFO), .pNext = &usage};
    static const VkBaseInStructure unknown = {(VkStructureType)1000999000, (const void *)&usage};
    struct addressed buffers[] = {create_addressed(stage, 0, &known),
                                  create_addressed(stage, 0, &unknown)};

    begin_rendering(stage, stage->commands, 0, 3);
    CALL(stage, vkCmdEndRendering2KHR)(stage->commands, NULL);
    vkCmdBindPipeline(stage->commands, VK_PIPELINE_BIND_POINT_COMPUTE, stage->compute);
    for (size_t i = 0; i < 2; i++) {
        write_words(stage->commands, buffers[i].buffer.handle, (uint32_t[]){2, 3, 4}, 12);
        vkCmdDispatchIndirect(stage->commands, buffers[i].buffer.handle, 0);
    }
    finish(stage);
    for (size_t i = 0; i < 2; i++)
        vkx_destroy_buffer(&stage->vk, &buffers[i].buffer);
}

static void frame_boundaries(struct stage *stage)
{
    VkPhysicalDeviceFrameBoundaryFeaturesEXT offered = {
        STYPE(PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT)};
    vkGetPhysicalDeviceFeatures2(
        stage->vk.physical_device,
        &(VkPhysicalDeviceFeatures2){STYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &offered});
    VKX_CHECK(offered.frameBoundary ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT);
    dispatch(stage, stage->commands, 1);
    end_commands(stage->commands);
    for (uint32_t i = 0; i < 6; i++) {
        const VkFrameBoundaryEXT boundary = {STYPE(FRAME_BOUNDARY_EXT), .frameID = i / 2,
                                             .flags = i % 2 * VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT};
        const VkSubmitInfo info = {STYPE(SUBMIT_INFO), &boundary, .commandBufferCount = 1,
                                   .pCommandBuffers = &stage->commands};
        VKX_CHECK(vkQueueSubmit(stage->vk.queue, 1, &info, VK_NULL_HANDLE));
        VKX_CHECK(vkQueueWaitIdle(stage->vk.queue));
    }
    discard_commands(stage);
}

#define FEATURES(type, name, ...)                  \
    &(VkPhysicalDevice##type)                      \
    {                                              \
        STYPE(PHYSICAL_DEVICE_##name), __VA_ARGS__ \
    }
#define EXTENSIONS(...)   \
    (const char *[])      \
    {                     \
        __VA_ARGS__, NULL \
    }
#define ACCELERATION "VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"

const struct scene new_scenes[] = {
    {"mesh", mesh, FEATURES(MeshShaderFeaturesEXT, MESH_SHADER_FEATURES_EXT, .meshShader = true),
     EXTENSIONS("VK_EXT_mesh_shader")},
    {"shader_objects", shader_objects,
     FEATURES(ShaderObjectFeaturesEXT, SHADER_OBJECT_FEATURES_EXT, .shaderObject = true),
     EXTENSIONS("VK_EXT_shader_object")},
    {"rays", rays,
     FEATURES(RayTracingPipelineFeaturesKHR, RAY_TRACING_PIPELINE_FEATURES_KHR,
              FEATURES(RayTracingMaintenance1FeaturesKHR, RAY_TRACING_MAINTENANCE_1_FEATURES_KHR,
                       .rayTracingPipelineTraceRaysIndirect2 = true),
              .rayTracingPipeline = true, .rayTracingPipelineTraceRaysIndirect = true),
     EXTENSIONS(ACCELERATION, "VK_KHR_ray_tracing_pipeline", "VK_KHR_ray_tracing_maintenance1")},
    {"acceleration", acceleration,
     FEATURES(AccelerationStructureFeaturesKHR, ACCELERATION_STRUCTURE_FEATURES_KHR,
              .accelerationStructure = true),
     EXTENSIONS(ACCELERATION)},
    {"newer_program", newer_program,
     FEATURES(Maintenance5Features, MAINTENANCE_5_FEATURES, .maintenance5 = true),
     EXTENSIONS("VK_KHR_maintenance5", "VK_KHR_maintenance10")},
    {"frame_boundaries", frame_boundaries,
     FEATURES(FrameBoundaryFeaturesEXT, FRAME_BOUNDARY_FEATURES_EXT, .frameBoundary = true),
     EXTENSIONS("VK_EXT_frame_boundary")},
    {0},
};

#else
const struct scene new_scenes[] = {{0}};
#endif
