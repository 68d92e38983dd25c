/* The driver's entry points that the back end calls. */
#pragma once

#include <stdbool.h>

#include <utrace/vulkan.h>

#include "base/macros.h"

/* All are in Vulkan 1.0. */
#define UT_VK_CORE_FUNCTIONS(X)    \
    X(AllocateCommandBuffers)      \
    X(AllocateMemory)              \
    X(BeginCommandBuffer)          \
    X(BindBufferMemory)            \
    X(CmdBeginQuery)               \
    X(CmdCopyBuffer)               \
    X(CmdCopyQueryPoolResults)     \
    X(CmdEndQuery)                 \
    X(CmdExecuteCommands)          \
    X(CmdPipelineBarrier)          \
    X(CmdResetQueryPool)           \
    X(CmdWriteTimestamp)           \
    X(CreateBuffer)                \
    X(CreateCommandPool)           \
    X(CreateFence)                 \
    X(CreateQueryPool)             \
    X(DestroyBuffer)               \
    X(DestroyCommandPool)          \
    X(DestroyFence)                \
    X(DestroyQueryPool)            \
    X(EndCommandBuffer)            \
    X(FreeMemory)                  \
    X(GetBufferMemoryRequirements) \
    X(GetFenceStatus)              \
    X(GetQueryPoolResults)         \
    X(MapMemory)                   \
    X(QueueSubmit)                 \
    X(ResetCommandPool)            \
    X(ResetFences)                 \
    X(WaitForFences)

struct ut_vk_functions {
#define UT_VK_MEMBER(name) PFN_vk##name name;
    UT_VK_CORE_FUNCTIONS(UT_VK_MEMBER)
#undef UT_VK_MEMBER

    /* NULL where the device lacks them. */
    PFN_vkQueueSubmit2 QueueSubmit2;
    PFN_vkResetQueryPool ResetQueryPool;
};

UT_BEGIN_SHARED

/* False where a core function is missing. */
bool ut_vk_load_functions(struct ut_vk_functions *vk, PFN_vkGetDeviceProcAddr get, VkDevice device);

/* The first structure of that type in a pNext chain, or NULL. */
const void *ut_vk_find_struct(const void *chain, VkStructureType type);

bool ut_vk_has_extension(const VkDeviceCreateInfo *info, const char *name);

/* A declaration of the instance-level function vkNAME, as the variable NAME. */
#define UT_VK_INSTANCE_FUNCTION(params, name) \
    const PFN_vk##name name =                 \
        (PFN_vk##name)(params)->get_instance_proc_addr((params)->instance, "vk" #name)

UT_END_SHARED
