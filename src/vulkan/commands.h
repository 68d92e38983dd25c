/* A command buffer: where in it timestamps and copies are allowed, and what it has recorded. */
#pragma once

#include "base/macros.h"
#include "vulkan/recording.h"

#define UT_VK_NAME_SIZE 96

/* How a command buffer stands to a pass that may be suspended before it. */
enum ut_vk_opening {
    UT_VK_OPENS_UNDECIDED, /* it has had no action, and may lie between a suspend and a resume */
    UT_VK_OPENS_RESUMING,
    UT_VK_OPENS_CLEAN,
};

/* What is cleared when a recording starts. */
struct ut_vk_state {
    struct ut_vk_recording *recording; /* NULL until it needs one */
    enum ut_vk_opening opening;
    struct u_trace_vk_pass pass; /* zeroed outside one */
    bool in_pass, suspended, paused;
    bool simultaneous;
    bool unhurried;      /* the last timestamp awaits ut_vk_hurry_timestamp() */
    bool has_captured;   /* the event that is being recorded has indirect arguments */
    bool owes_timestamp; /* an event has the number of the next result */
    bool out_of_memory;  /* there is no recording, though events need one */
};

struct ut_vk_commands {
    struct u_trace trace;
    struct ut_vk_state state;
    struct u_trace_vk_device *device; /* NULL in the one that stands in for a failed attach */
    VkCommandBuffer handle;
    const struct ut_vk_family *family;
    bool primary;
    void *owner;
    char name[UT_VK_NAME_SIZE];
};

/* Sets up the context that a device's command buffers record into. */
bool ut_vk_recorder_init(struct u_trace_context *recorder);

/* The caller holds the device's lock. NULL for one that is not attached. */
struct ut_vk_commands *ut_vk_commands_find(struct u_trace_vk_device *device,
                                           VkCommandBuffer handle);

/* The same, taking the lock itself. */
struct ut_vk_commands *ut_vk_commands_lookup(struct u_trace_vk_device *device,
                                             VkCommandBuffer handle);

/* Frees it, without taking it from the device's table. Accepts NULL. */
void ut_vk_commands_destroy(struct ut_vk_commands *commands);

/* A trace whose tracepoints do nothing. Any thread may use it. */
struct u_trace *ut_vk_mute_trace(void);

static inline struct ut_vk_commands *ut_vk_commands_of(struct u_trace *ut)
{
    return UT_CONTAINER_OF(ut, struct ut_vk_commands, trace);
}

static inline bool ut_vk_is_mute(const struct ut_vk_commands *commands)
{
    return commands->trace.utctx != &commands->device->recorder;
}

/* Discards its events, and takes no more until the next recording. */
void ut_vk_mute(struct ut_vk_commands *commands);
