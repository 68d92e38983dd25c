#pragma once

#include "vulkan/vulkan_core.h"

struct tu_cmd_buffer {
    struct {
        VkCommandBufferLevel level;
    } vk;
    uint32_t usage_flags;
};
