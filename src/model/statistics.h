/* Pipeline statistics, which a pass or a dispatch carries as arguments. */
#pragma once

#include "base/text.h"

/* In the order of Vulkan's bits, so that a set of these is also a VkQueryPipelineStatisticFlags. */
enum ut_statistic {
    UT_INPUT_VERTICES,
    UT_INPUT_PRIMITIVES,
    UT_VERTEX_INVOCATIONS,
    UT_GEOMETRY_INVOCATIONS,
    UT_GEOMETRY_PRIMITIVES,
    UT_CLIPPING_INVOCATIONS,
    UT_CLIPPING_PRIMITIVES,
    UT_FRAGMENT_INVOCATIONS,
    UT_TESSELLATION_PATCHES,
    UT_TESSELLATION_INVOCATIONS,
    UT_COMPUTE_INVOCATIONS,
    UT_TASK_INVOCATIONS,
    UT_MESH_INVOCATIONS,
    UT_STATISTIC_COUNT,
};

/* Sets of statistics, with a bit for each: all that draws of vertices have, and those of the stages
 * that most pipelines lack. */
#define UT_DRAW_STATISTICS ((1u << UT_COMPUTE_INVOCATIONS) - 1)
#define UT_OPTIONAL_STATISTICS                                           \
    (1u << UT_GEOMETRY_INVOCATIONS | 1u << UT_GEOMETRY_PRIMITIVES |      \
     1u << UT_TESSELLATION_PATCHES | 1u << UT_TESSELLATION_INVOCATIONS | \
     1u << UT_TASK_INVOCATIONS | 1u << UT_MESH_INVOCATIONS)

/* An instant with the role COMPILE, which has the driver's figures for one compiled shader. */
#define UT_SHADER_STATISTICS_INSTANT "shader_statistics"

/* The name of its argument. It is static, and ends in a NUL. */
struct ut_text ut_statistic_name(enum ut_statistic statistic);

/* UT_STATISTIC_COUNT for any other name. */
enum ut_statistic ut_statistic_named(struct ut_text name);
