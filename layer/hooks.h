/* The device commands that the layer intercepts. Their code is generated from tables/hooks.py. */
#pragma once

#include <stddef.h>

#include "vulkan_api.h"

struct ut_layer_hook {
    const char *name;
    PFN_vkVoidFunction function;
    size_t next_offset; /* in struct ut_layer_next */
};

/* Sorted by name. */
extern const struct ut_layer_hook ut_layer_hooks[];
extern const size_t ut_layer_hook_count;
