/* The headers in this folder stand in for those that Turnip's definition file includes. */
#pragma once

#include <stdint.h>

enum VkFormat {
    VK_FORMAT_R8G8B8A8_UNORM = 37,
    VK_FORMAT_D32_SFLOAT = 126,
};

typedef enum VkCommandBufferLevel {
    VK_COMMAND_BUFFER_LEVEL_PRIMARY,
    VK_COMMAND_BUFFER_LEVEL_SECONDARY,
} VkCommandBufferLevel;

#define VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT 2

typedef struct VkDispatchIndirectCommand {
    uint32_t x, y, z;
} VkDispatchIndirectCommand;
