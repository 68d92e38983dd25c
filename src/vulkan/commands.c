#include "vulkan/commands.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"

/* A zeroed context traces nothing. */
static struct u_trace_context disabled_context;
static struct ut_vk_commands unattached = {.trace.utctx = &disabled_context};

struct u_trace *ut_vk_disabled_trace(void)
{
    return &unattached.trace;
}

void ut_vk_disable(struct ut_vk_commands *commands)
{
    u_trace_fini(&commands->trace);
    u_trace_init(&commands->trace, &disabled_context);
}

struct ut_vk_commands *ut_vk_commands_find(struct u_trace_vk_device *device, VkCommandBuffer handle)
{
    return ut_map_get(&device->commands, (uintptr_t)handle);
}

struct ut_vk_commands *ut_vk_commands_lookup(struct u_trace_vk_device *device,
                                             VkCommandBuffer handle)
{
    pthread_mutex_lock(&device->lock);
    struct ut_vk_commands *commands = ut_vk_commands_find(device, handle);
    pthread_mutex_unlock(&device->lock);
    return commands;
}

struct u_trace *u_trace_vk_attach(struct u_trace_vk_device *device, VkCommandBuffer handle,
                                  uint32_t family, VkCommandBufferLevel level)
{
    if (!device)
        return ut_vk_disabled_trace();
    UT_KEEP_ERRNO;

    struct ut_vk_commands *commands = malloc(sizeof(*commands));
    if (commands) {
        *commands = (struct ut_vk_commands){
            .device = device,
            .handle = handle,
            .family = ut_vk_family(device, family),
            .primary = level == VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        };
        u_trace_init(&commands->trace, &disabled_context);
        ut_vk_name_commands(&commands->trace, NULL);

        pthread_mutex_lock(&device->lock);
        /* Destroying a pool frees its command buffers without a detach, and the driver may then
         * reuse their handles. */
        struct ut_vk_commands *stale = ut_vk_commands_find(device, handle);
        const bool added = ut_map_put(&device->commands, (uintptr_t)handle, commands);
        pthread_mutex_unlock(&device->lock);
        if (added) {
            ut_vk_commands_destroy(stale);
            return &commands->trace;
        }
    }
    free(commands);
    UT_LOG_ONCE("out of memory: some command buffers are not traced");
    return ut_vk_disabled_trace();
}

void ut_vk_commands_destroy(struct ut_vk_commands *commands)
{
    if (commands)
        ut_vk_reset(&commands->trace);
    free(commands);
}

void ut_vk_commands_remove(struct ut_vk_commands *commands)
{
    pthread_mutex_lock(&commands->device->lock);
    ut_map_remove(&commands->device->commands, (uintptr_t)commands->handle);
    pthread_mutex_unlock(&commands->device->lock);
    ut_vk_commands_destroy(commands);
}

void ut_vk_set_owner(struct u_trace *ut, void *owner)
{
    if (ut != ut_vk_disabled_trace())
        ut_vk_commands_of(ut)->owner = owner;
}

void ut_vk_name_commands(struct u_trace *ut, const char *name)
{
    if (ut == ut_vk_disabled_trace())
        return;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    const uintptr_t handle = (uintptr_t)commands->handle;
    pthread_mutex_lock(&commands->device->lock);
    if (name && *name)
        (void)snprintf(commands->name, UT_VK_NAME_SIZE, "%.72s (0x%" PRIxPTR ")", name, handle);
    else
        (void)snprintf(commands->name, UT_VK_NAME_SIZE, "0x%" PRIxPTR, handle);
    pthread_mutex_unlock(&commands->device->lock);
}

void ut_vk_reset(struct u_trace *ut)
{
    if (ut == ut_vk_disabled_trace())
        return;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    ut_vk_disable(commands);
    ut_vk_recording_unref(commands->state.recording);
    commands->state = (struct ut_vk_state){0};
}
