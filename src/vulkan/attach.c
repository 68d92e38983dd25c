/* The lives of command buffers and their recordings. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/keep_errno.h"
#include "base/log.h"
#include "vulkan/commands.h"

static struct u_trace_context mute_context;
static struct ut_vk_commands unattached = {.trace.utctx = &mute_context};

struct u_trace *ut_vk_mute_trace(void)
{
    return &unattached.trace;
}

void ut_vk_mute(struct ut_vk_commands *commands)
{
    u_trace_fini(&commands->trace);
    u_trace_init(&commands->trace, &mute_context);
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
        return ut_vk_mute_trace();
    UT_KEEP_ERRNO;

    struct ut_vk_commands *commands = malloc(sizeof(*commands));
    if (commands) {
        *commands = (struct ut_vk_commands){
            .device = device,
            .handle = handle,
            .family = ut_vk_family(device, family),
            .primary = level == VK_COMMAND_BUFFER_LEVEL_PRIMARY,
        };
        u_trace_init(&commands->trace, &mute_context);
        ut_vk_name_commands(&commands->trace, NULL);

        pthread_mutex_lock(&device->lock);
        /* Destroying a pool frees its command buffers, whose handles then come again. */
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
    return ut_vk_mute_trace();
}

void ut_vk_commands_destroy(struct ut_vk_commands *commands)
{
    if (commands)
        ut_vk_reset(&commands->trace);
    free(commands);
}

void u_trace_vk_detach(struct u_trace *ut)
{
    if (!ut || ut == ut_vk_mute_trace())
        return;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    pthread_mutex_lock(&commands->device->lock);
    ut_map_remove(&commands->device->commands, (uintptr_t)commands->handle);
    pthread_mutex_unlock(&commands->device->lock);
    ut_vk_commands_destroy(commands);
}

void ut_vk_set_owner(struct u_trace *ut, void *owner)
{
    if (ut != ut_vk_mute_trace())
        ut_vk_commands_of(ut)->owner = owner;
}

void ut_vk_name_commands(struct u_trace *ut, const char *name)
{
    if (ut == ut_vk_mute_trace())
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
    if (ut == ut_vk_mute_trace())
        return;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    ut_vk_mute(commands);
    ut_vk_recording_unref(commands->state.recording);
    commands->state = (struct ut_vk_state){0};
}

/* A query must be reset between two writes, and only a submit can arrange that. */
static bool can_hold_timestamps(const struct ut_vk_commands *commands,
                                VkCommandBufferUsageFlags usage)
{
    const struct ut_vk_family *family = commands->family;
    if (family->timing == UT_VK_UNTIMED)
        return false;
    if (family->timing == UT_VK_TIMED_BY_HOST) {
        if (commands->primary && usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)
            return true;
        UT_LOG_ONCE("on transfer-only and video queues, ranges inside a command buffer are timed "
                    "only in a primary with ONE_TIME_SUBMIT");
        return false;
    }
    if (!(usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT))
        return true;
    if (!commands->primary)
        UT_LOG_ONCE("ranges inside a secondary command buffer with SIMULTANEOUS_USE are not timed, "
                    "only what encloses it");
    else if (family->queue_count > 1)
        UT_LOG_ONCE("ranges inside a command buffer with SIMULTANEOUS_USE are not timed where it "
                    "could run on several queues at once");
    return commands->primary && family->queue_count <= 1;
}

static uint32_t inherited_view_mask(const VkCommandBufferInheritanceInfo *inheritance)
{
    if (!inheritance || inheritance->renderPass)
        return 0;
    const VkCommandBufferInheritanceRenderingInfo *rendering = ut_vk_find_struct(
        inheritance->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering ? rendering->viewMask : 0;
}

void u_trace_vk_begin(struct u_trace *ut, const VkCommandBufferBeginInfo *info)
{
    if (ut == ut_vk_mute_trace())
        return;
    struct ut_vk_commands *commands = ut_vk_commands_of(ut);
    ut_vk_reset(ut);
    commands->state.simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;

    /* Decided here for the whole recording, so that no range is left with only its end. */
    if (u_trace_enabled(&commands->device->recorder) && can_hold_timestamps(commands, info->flags))
        u_trace_init(ut, &commands->device->recorder);

    if (!commands->primary && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) {
        const struct u_trace_vk_pass pass = {.view_mask =
                                                 inherited_view_mask(info->pInheritanceInfo)};
        u_trace_vk_enter_pass(ut, &pass);
    }
}
