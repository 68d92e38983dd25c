/* What the parts of the layer share. It serves one device at a time, which has one queue. */
#pragma once

#include <pthread.h>
#include <vulkan/vk_layer.h>

#include "gpu.h"

#define INSTANCE_HOOKS(X)                     \
    X(GetPhysicalDeviceProperties)            \
    X(GetPhysicalDeviceProperties2)           \
    X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT)

#define DEVICE_HOOKS(X)           \
    X(AllocateCommandBuffers)     \
    X(AllocateMemory)             \
    X(CreateCommandPool)          \
    X(CreateQueryPool)            \
    X(DestroyDevice)              \
    X(GetCalibratedTimestampsEXT) \
    X(GetDeviceQueue)             \
    X(GetFenceStatus)             \
    X(GetQueryPoolResults)        \
    X(QueueSubmit)                \
    X(QueueSubmit2)               \
    X(ResetQueryPool)             \
    X(WaitForFences)

#define COMMAND_HOOKS(X)       \
    X(BeginCommandBuffer)      \
    X(CmdBeginRendering)       \
    X(CmdBeginRenderPass)      \
    X(CmdBeginRenderPass2)     \
    X(CmdBlitImage)            \
    X(CmdClearAttachments)     \
    X(CmdClearColorImage)      \
    X(CmdCopyBuffer)           \
    X(CmdCopyBufferToImage)    \
    X(CmdCopyImage)            \
    X(CmdCopyImageToBuffer)    \
    X(CmdCopyQueryPoolResults) \
    X(CmdDispatch)             \
    X(CmdDispatchIndirect)     \
    X(CmdDraw)                 \
    X(CmdDrawIndexed)          \
    X(CmdDrawIndexedIndirect)  \
    X(CmdDrawIndirect)         \
    X(CmdEndRendering)         \
    X(CmdEndRenderPass)        \
    X(CmdEndRenderPass2)       \
    X(CmdExecuteCommands)      \
    X(CmdFillBuffer)           \
    X(CmdPipelineBarrier)      \
    X(CmdPipelineBarrier2)     \
    X(CmdResetQueryPool)       \
    X(CmdWriteTimestamp)       \
    X(CmdWriteTimestamp2)

#define OWN_CALLS(X)    \
    X(BindBufferMemory) \
    X(CreateBuffer)     \
    X(CreateSemaphore)  \
    X(DestroyBuffer)    \
    X(DestroySemaphore) \
    X(DeviceWaitIdle)   \
    X(FreeMemory)       \
    X(MapMemory)        \
    X(SignalSemaphore)

extern struct next_layer {
    PFN_vkGetInstanceProcAddr get_instance_proc;
    PFN_vkGetDeviceProcAddr get_device_proc;
#define MEMBER(name) PFN_vk##name name;
    INSTANCE_HOOKS(MEMBER) DEVICE_HOOKS(MEMBER) COMMAND_HOOKS(MEMBER) OWN_CALLS(MEMBER)
} next;

extern struct call_counts {
    _Atomic unsigned timestamps, timestamps_in_passes, resets, host_resets, copies, barriers;
    _Atomic unsigned submits, batches, commands, calibrations, creations;
} count;

/* Whether `wanted` is vkNAME, or that with an extension's suffix. */
bool names_function(const char *wanted, const char *name);

#define OFFER(name)                    \
    if (names_function(wanted, #name)) \
        return (PFN_vkVoidFunction)(name);

/* Returns where to keep a pointer for a Vulkan object, NULL at first. Thread safe. */
void **object_data(uint64_t handle);

/* commands.c notes what each command buffer holds. */
void commands_init(VkDevice device);
void commands_fini(VkDevice device);
PFN_vkVoidFunction commands_hook(const char *wanted);
void commands_append_to(struct command_list *submit, VkCommandBuffer handle);

/* delay.c keeps the driver from finishing work before the model does. */
void delay_init(VkDevice device);
void delay_fini(VkDevice device);
void delay_queue(VkQueue queue, uint64_t until_ns);
