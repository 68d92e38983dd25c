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
    KNOWN("clEnqueue", SUBMIT),

    /* Mesa's own scopes, which bear the names of its functions. */
    KNOWN("vk_common_WaitForFences", WAIT_GPU),
    KNOWN("vk_common_WaitSemaphores", WAIT_GPU),
    KNOWN("vk_common_QueueWaitIdle", WAIT_GPU),
    KNOWN("vk_common_DeviceWaitIdle", WAIT_GPU),
    KNOWN("wsi_QueuePresentKHR", PRESENT),
    KNOWN("wsi_AcquireNextImage", WAIT_DISPLAY),
};

/* A driver calls a range one thing in its print formats, and may call it another in Perfetto. */
static const struct known_role ranges[] = {
    KNOWN("cmd_buffer", CONTAINER),
    KNOWN("Command Buffer", CONTAINER),
    KNOWN("cmd_buffer_annotation", LABEL),
    KNOWN("cmd_buffer_annotation_rp", LABEL),
    KNOWN("scope_annotation", LABEL),
    KNOWN("queue_annotation", INTERVAL),
    KNOWN("render_pass", PASS),
    KNOWN("Render Pass", PASS),
    KNOWN("draw", DRAW),
    KNOWN("compute", DISPATCH),
    KNOWN("compute_indirect", DISPATCH),
    KNOWN("blit", TRANSFER),
    KNOWN("copy_buffer", TRANSFER),
};

/* In a Perfetto file, these are looked up only for the queues that a driver wrote. */
static const struct known_role drivers_ranges[] = {
    /* ANV, hasvk and iris. A frame lasts from one present to the next. */
    KNOWN("frame", INTERVAL),
    KNOWN("batch", CONTAINER),
    KNOWN("cmd-buffer", CONTAINER),
    KNOWN("blorp", TRANSFER),
    KNOWN("rays", DISPATCH),

    /* Turnip and freedreno. */
    KNOWN("secondary_cmd_buffer", CONTAINER),
    KNOWN("Secondary Command Buffer", CONTAINER),
    KNOWN("Annotation", LABEL),
    KNOWN("Surface", PASS),
    KNOWN("Draw", DRAW),
    KNOWN("Compute", DISPATCH),
    KNOWN("Blit", TRANSFER),

    /* PanVK. */
    KNOWN("cmdbuf", CONTAINER),
    KNOWN("CMDBUF", CONTAINER),
    KNOWN("render", PASS),
    KNOWN("RENDER", PASS),
    KNOWN("dispatch", DISPATCH),
    KNOWN("dispatch_indirect", DISPATCH),
    KNOWN("DISPATCH", DISPATCH),
    KNOWN("meta", TRANSFER),
    KNOWN("META", TRANSFER),
    KNOWN("sync32_wait", WAIT_GPU),
    KNOWN("sync64_wait", WAIT_GPU),
    KNOWN("SYNC_WAIT", WAIT_GPU),
};

enum u_trace_role ut_known_scope_role(struct ut_text name)
{
    if (name.size < 2 || (memcmp(name.data, "vk", 2) != 0 && memcmp(name.data, "ws", 2) != 0 &&
                          memcmp(name.data, "cl", 2) != 0))
        return U_TRACE_ROLE_NONE;
    for (const struct known_role *known = scopes; known < scopes + UT_COUNT(scopes); known++) {
        if (name.size >= known->name.size &&
            memcmp(name.data, known->name.data, known->name.size) == 0)
            return known->role;
    }
    return U_TRACE_ROLE_NONE;
}

static enum u_trace_role find(const struct known_role *table, size_t count, struct ut_text name)
{
    for (const struct known_role *known = table; known < table + count; known++) {
        if (ut_text_equal(name, known->name))
            return known->role;
    }
    return U_TRACE_ROLE_NONE;
}

enum u_trace_role ut_known_range_role(struct ut_text name)
{
    return find(ranges, UT_COUNT(ranges), name);
}

enum u_trace_role ut_known_driver_role(struct ut_text name)
{
    return find(drivers_ranges, UT_COUNT(drivers_ranges), name);
}

/* Only Intel's tracepoints, which have a prefix, are known to leave the GPU idle in a "frame" and
 * busy all through a "batch". */
enum u_trace_role ut_known_tracepoint_role(struct ut_text tracepoint, struct ut_text range)
{
    const struct ut_text intel = UT_TEXT("intel_");
    enum u_trace_role role = ut_known_range_role(range);
    bool is_intels =
        tracepoint.size > intel.size && memcmp(tracepoint.data, intel.data, intel.size) == 0;
    if (role || (!is_intels && (ut_text_equal(range, UT_TEXT("frame")) ||
                                ut_text_equal(range, UT_TEXT("batch")))))
        return role;
    return ut_known_driver_role(range);
}
