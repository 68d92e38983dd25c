/* Finds the workgroup size in SPIR-V, which is gone by the time a pipeline specialises it. */
#pragma once

#include "vulkan_api.h"

#define UT_LAYER_MAX_KERNELS 8

struct ut_layer_dimension {
    uint32_t value;   /* 0 where it is unknown */
    uint32_t spec_id; /* UINT32_MAX for a constant */
};

/* The compute entry points of a module. */
struct ut_layer_kernels {
    uint32_t count;
    struct ut_layer_kernel {
        uint64_t name_hash;
        struct ut_layer_dimension size[3];
    } kernels[UT_LAYER_MAX_KERNELS];
};

/* Reads no further than `size` bytes, whatever they hold. */
void ut_layer_kernels_read(struct ut_layer_kernels *kernels, const uint32_t *code, size_t size);

/* Leaves `size` alone where there is no such entry point. `constants` may be NULL. */
void ut_layer_kernel_size(const struct ut_layer_kernels *kernels, const char *name,
                          const VkSpecializationInfo *constants, uint32_t size[3]);
