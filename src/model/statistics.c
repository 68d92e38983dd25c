#include "model/statistics.h"

static const char *const names[UT_STATISTIC_COUNT] = {
    [UT_INPUT_VERTICES] = "input_vertices",
    [UT_INPUT_PRIMITIVES] = "input_primitives",
    [UT_VERTEX_INVOCATIONS] = "vertex_invocations",
    [UT_GEOMETRY_INVOCATIONS] = "geometry_invocations",
    [UT_GEOMETRY_PRIMITIVES] = "geometry_primitives",
    [UT_CLIPPING_INVOCATIONS] = "clipping_invocations",
    [UT_CLIPPING_PRIMITIVES] = "clipping_primitives",
    [UT_FRAGMENT_INVOCATIONS] = "fragment_invocations",
    [UT_TESSELLATION_PATCHES] = "tessellation_patches",
    [UT_TESSELLATION_INVOCATIONS] = "tessellation_invocations",
    [UT_COMPUTE_INVOCATIONS] = "compute_invocations",
    [UT_TASK_INVOCATIONS] = "task_invocations",
    [UT_MESH_INVOCATIONS] = "mesh_invocations",
};

struct ut_text ut_statistic_name(enum ut_statistic statistic)
{
    return ut_text_of(names[statistic]);
}

enum ut_statistic ut_statistic_named(struct ut_text name)
{
    enum ut_statistic statistic = 0;
    while (statistic < UT_STATISTIC_COUNT && !ut_text_equal(name, ut_statistic_name(statistic)))
        statistic++;
    return statistic;
}
