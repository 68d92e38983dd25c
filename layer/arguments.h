/* The arguments of ranges, and helpers that compute them from a command's parameters. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "interpose/shaders.h"
#include "interpose/value_text.h"
#include "layer_api.h"

#define UT_LAYER_MAX_COLORS 8

struct ut_layer_formats {
    uint32_t count;
    uint32_t formats[UT_LAYER_MAX_COLORS];
};

/* The formats are those of the first subpass, and the operations those of its first attachment. */
struct ut_layer_pass {
    uint32_t width, height, layers, samples, subpasses, view_mask;
    struct ut_layer_formats color_formats;
    VkFormat depth_format;
    VkAttachmentLoadOp load_op;
    VkAttachmentStoreOp store_op;
    VkRenderingFlags flags;
    const char *attachments; /* their debug names */
};

struct ut_layer_image {
    VkFormat format;
    uint32_t width, height, layers, samples;
};

struct ut_layer_shaders {
    const char *pipeline;  /* the debug name; never NULL */
    const char *best_name; /* the debug name, or else the program's own */
    const struct ut_program *program;
};

/* The masks combine all barriers of a command. The layouts are its first image barrier's. */
struct ut_layer_barrier {
    VkFlags64 src_stages, dst_stages, src_access, dst_access;
    uint32_t memory_barriers, buffer_barriers, image_barriers;
    VkImageLayout old_layout, new_layout;
};

/* Combines `term`, an expression of the pointer `it`, over an array. */
#define UT_FOLD(array, count, stride, operation, term)                                           \
    __extension__({                                                                              \
        uint64_t folded = 0;                                                                     \
        for (size_t index = 0; index < (count); index++) {                                       \
            __typeof__(&*(array)) it = (const void *)((const char *)(array) + index * (stride)); \
            folded operation(term);                                                              \
        }                                                                                        \
        folded;                                                                                  \
    })
#define UT_SUM_STRIDED(array, count, stride, term) UT_FOLD(array, count, stride, +=, term)
#define UT_SUM(array, count, term) UT_FOLD(array, count, sizeof(*(array)), +=, term)
#define UT_UNION(array, count, term) UT_FOLD(array, count, sizeof(*(array)), |=, term)

/* The distance between two corners, along one axis. */
#define UT_DISTANCE(corners, axis) ((uint32_t)abs((corners)[1].axis - (corners)[0].axis))

static inline uint64_t ut_layer_texels(VkExtent3D extent)
{
    return (uint64_t)extent.width * extent.height * extent.depth;
}

/* 0 where the format alone does not tell. A block at an image's edge counts only in part. */
static inline uint64_t ut_layer_texel_bytes(VkFormat format, uint64_t texels)
{
    const struct ut_layer_block block = ut_layer_block_of(format);
    return (texels + block.texels - 1) / block.texels * block.size;
}

/* A label names its range, so it must not be empty. Drivers accept a NULL one too. */
static inline const char *ut_layer_label_text(const char *text)
{
    return text && *text ? text : "(unnamed label)";
}

static inline struct ut_value_text ut_layer_formats_text(const struct ut_layer_formats *formats)
{
    return ut_enum_list_text(formats->formats, formats->count, ut_layer_name_VkFormat);
}

/* The registry lets a program pass NULL for the info of a copy between addresses. */
#define UT_OR_EMPTY(info) ((info) ? (info) : &(__typeof__(*(info))){0})

/* The first item of an array, or zeros if it has none. */
#define UT_FIRST(array, count) ((count) ? (array) : &(__typeof__(*(array))){0})

struct ut_layer_barrier ut_layer_barrier_of(VkPipelineStageFlags src, VkPipelineStageFlags dst,
                                            uint32_t memory_count, const VkMemoryBarrier *memory,
                                            uint32_t buffer_count,
                                            const VkBufferMemoryBarrier *buffers,
                                            uint32_t image_count,
                                            const VkImageMemoryBarrier *images);
struct ut_layer_barrier ut_layer_barrier_of2(uint32_t count, const VkDependencyInfo *infos);

uint64_t ut_layer_primitives(uint32_t count,
                             const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                             const VkAccelerationStructureBuildRangeInfoKHR *const *ranges);
uint64_t ut_layer_most_primitives(uint32_t count,
                                  const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                                  const uint32_t *const *limits);
uint64_t ut_layer_primitives_nv(const VkAccelerationStructureInfoNV *info);
