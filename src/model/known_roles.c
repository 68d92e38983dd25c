#include "model/known_roles.h"

#include "base/macros.h"

struct known_role {
    struct ut_text name;
    enum u_trace_role role;
};

#define KNOWN(name, role)                             \
    {                                                 \
        {name, sizeof(name) - 1}, U_TRACE_ROLE_##role \
    }

/* These match as prefixes, to cover a command's later versions and its suffixes. */
static const struct known_role scopes[] = {
    KNOWN("vkQueueSubmit", SUBMIT),
    KNOWN("vkQueueBindSparse", SUBMIT),
    KNOWN("vkWaitForFences", WAIT_GPU),
    KNOWN("vkWaitSemaphores", WAIT_GPU),
    KNOWN("vkQueueWaitIdle", WAIT_GPU),
    KNOWN("vkDeviceWaitIdle", WAIT_GPU),
    KNOWN("vkQueuePresentKHR", PRESENT),
    KNOWN("vkAcquireNextImage", WAIT_DISPLAY),
    KNOWN("vkWaitForPresent", WAIT_DISPLAY),
    KNOWN("vkCreateGraphicsPipelines", COMPILE),
    KNOWN("vkCreateComputePipelines", COMPILE),
    KNOWN("vkCreateRayTracingPipelines", COMPILE),
    KNOWN("vkCreateShader", COMPILE),
    KNOWN("vkAllocateMemory", ALLOCATE),
    KNOWN("vkMapMemory", MAP),
    KNOWN("vkCreateSwapchain", CREATE),
};

/* A driver calls a range one thing in its print formats, and may call it another in Perfetto. */
static const struct known_role ranges[] = {
    KNOWN("cmd_buffer", CONTAINER),
    KNOWN("Command Buffer", CONTAINER),
    KNOWN("cmd_buffer_annotation", LABEL),
    KNOWN("cmd_buffer_annotation_rp", LABEL),
    KNOWN("queue_annotation", INTERVAL),
    KNOWN("render_pass", PASS),
    KNOWN("Render Pass", PASS),
    KNOWN("draw", DRAW),
    KNOWN("compute", DISPATCH),
    KNOWN("compute_indirect", DISPATCH),
    KNOWN("blit", TRANSFER),
    KNOWN("copy_buffer", TRANSFER),
};

enum u_trace_role ut_known_scope_role(struct ut_text name)
{
    if (name.size < 2 || memcmp(name.data, "vk", 2) != 0)
        return U_TRACE_ROLE_NONE;
    for (const struct known_role *known = scopes; known < scopes + UT_COUNT(scopes); known++) {
        if (name.size >= known->name.size &&
            memcmp(name.data, known->name.data, known->name.size) == 0)
            return known->role;
    }
    return U_TRACE_ROLE_NONE;
}

enum u_trace_role ut_known_range_role(struct ut_text name)
{
    for (const struct known_role *known = ranges; known < ranges + UT_COUNT(ranges); known++) {
        if (ut_text_equal(name, known->name))
            return known->role;
    }
    return U_TRACE_ROLE_NONE;
}
