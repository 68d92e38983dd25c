#pragma once

#include <stdint.h>

struct tu_framebuffer {
    uint32_t width, height, attachment_count;
};

struct tu_tiling_config {
    struct {
        uint32_t width, height;
    } tile_count, tile0;
};
