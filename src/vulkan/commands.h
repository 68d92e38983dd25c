/* The back end's state for one VkCommandBuffer, and the device's table of them. It needs the same
 * external synchronisation as the command buffer. */
#pragma once

#include "base/macros.h"
#include "vulkan/recording.h"

#define UT_VK_NAME_SIZE 96

/* Vulkan allows no timestamp between a suspended render pass and its resumption, even in another
 * command buffer. So it matters how a command buffer begins. */
enum ut_vk_opening {
    UT_VK_OPENS_UNDECIDED, /* it has had no action yet, and may lie between the two */
    UT_VK_OPENS_RESUMING,  /* its first action resumes a pass */
    UT_VK_OPENS_CLEAN,     /* its first action shows that no pass is suspended */
};

/* This is cleared whenever the command buffer begins recording. */
struct ut_vk_state {
    struct ut_vk_recording *recording; /* NULL until the first timestamp or copy */
    enum ut_vk_opening opening;
    struct u_trace_vk_pass pass; /* zeroed outside a pass */
    bool in_pass, suspended, paused;
    bool simultaneous;       /* it was begun with SIMULTANEOUS_USE */
    bool needs_flush;        /* ut_vk_flush_timestamps() must come before the next work */
    bool has_captured;       /* the event that is being recorded has indirect arguments */
    bool timestamp_deferred; /* an event refers to the next timestamp, which is yet to be written */
    bool out_of_memory;      /* events need a recording, and none could be allocated */

    struct ut_vk_query_run statistics_query; /* the active one, unless its count is 0 */
    enum ut_vk_work counted_work;            /* what that counts */

    /* For mistakes.h. */
    bool begun, ended; /* u_trace_vk_begin() and u_trace_vk_end() were called */
    bool has_events;   /* set for an engine only */
    atomic_bool used;  /* it has been submitted or executed */
    bool stale;        /* it was recorded again without a begin, so our timestamps are gone */
};

struct ut_vk_commands {
    struct u_trace trace;
    struct ut_vk_state state;
    struct u_trace_vk_device *device; /* NULL in ut_vk_disabled_trace() */
    VkCommandBuffer handle;
    const struct ut_vk_family *family;
    bool primary;
    void *owner;
    char name[UT_VK_NAME_SIZE];
};

/* The caller holds the device's lock. NULL for one that is not attached. */
struct ut_vk_commands *ut_vk_commands_find(struct u_trace_vk_device *device,
                                           VkCommandBuffer handle);

/* The same, taking the lock itself. */
struct ut_vk_commands *ut_vk_commands_lookup(struct u_trace_vk_device *device,
                                             VkCommandBuffer handle);

/* Takes it from the device's table, and frees it. */
void ut_vk_commands_remove(struct ut_vk_commands *commands);

/* Frees it, without taking it from the device's table. Accepts NULL. */
void ut_vk_commands_destroy(struct ut_vk_commands *commands);

/* A trace whose tracepoints do nothing. Any thread may use it. */
struct u_trace *ut_vk_disabled_trace(void);

static inline struct ut_vk_commands *ut_vk_commands_of(struct u_trace *ut)
{
    return UT_CONTAINER_OF(ut, struct ut_vk_commands, trace);
}

static inline bool ut_vk_is_disabled(const struct ut_vk_commands *commands)
{
    return commands->trace.utctx != &commands->device->recording_context;
}

/* Discards the command buffer's events, and records no more until it is begun again. */
void ut_vk_disable(struct ut_vk_commands *commands);

/* Returns NULL when memory runs out. */
static inline struct ut_vk_recording *ut_vk_ensure_recording(struct ut_vk_commands *commands)
{
    struct ut_vk_state *state = &commands->state;
    if (UT_UNLIKELY(!state->recording && !state->out_of_memory)) {
        state->recording = ut_vk_recording_create(commands->device,
                                                  commands->family->timing == UT_VK_TIMED_BY_HOST);
        state->out_of_memory = !state->recording;
    }
    return state->recording;
}

/* How many queries Vulkan takes for each one that is written here. */
static inline uint32_t ut_vk_view_count(const struct ut_vk_state *state)
{
    return state->pass.view_mask ? (uint32_t)__builtin_popcount(state->pass.view_mask) : 1;
}
