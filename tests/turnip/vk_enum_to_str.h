#pragma once

#include "vulkan/vulkan_core.h"

static inline const char *vk_CommandBufferLevel_to_str(VkCommandBufferLevel level)
{
    return level == VK_COMMAND_BUFFER_LEVEL_PRIMARY ? "PRIMARY" : "SECONDARY";
}
