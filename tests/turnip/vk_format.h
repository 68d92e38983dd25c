#pragma once

#include "vulkan/vulkan_core.h"

struct format_description {
    const char *short_name;
};

static inline const struct format_description *vk_format_description(enum VkFormat format)
{
    static const struct format_description colour = {"rgba8"}, depth = {"z32"};
    return format == VK_FORMAT_D32_SFLOAT ? &depth : &colour;
}
