/* U_TRACE_VK_SCOPE: a CPU scope for the recording here, and a GPU range in the layer. */
#include <dlfcn.h>
#include <vulkan/vk_layer.h>

#include <utrace/vulkan.h>

#include "base/keep_errno.h"
#include "capture/session.h"
#include "capture/writer.h"
#include "cpu/scope.h"
#include "cpu/typed.h"
#include "vulkan/scope_interface.h"

enum {
    NO_LAYER,
    MAY_HAVE_LAYER,
};

#define LOADER_INTERFACE_VERSION 2

uint32_t u_trace_vk_scope_state = MAY_HAVE_LAYER;
static _Atomic(const struct ut_vk_scope_interface *) layer;

/* This loads nothing. The layer is never unloaded, so its table stays valid. */
static const struct ut_vk_scope_interface *ask_loaded_layer(void)
{
    UT_KEEP_ERRNO;
    /* A direct call would make the linker warn about every program that is linked with -static. */
    __typeof__(dlopen) *open_library;
    *(void **)&open_library = dlsym(RTLD_DEFAULT, "dlopen");
    void *library = open_library ? open_library(UT_VK_LAYER_SONAME, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) {
        dlerror(); /* the program must not find our failure there */
        return NULL;
    }
    PFN_vkNegotiateLoaderLayerInterfaceVersion negotiate;
    *(void **)&negotiate = dlsym(library, "vkNegotiateLoaderLayerInterfaceVersion");
    VkNegotiateLayerInterface offer = {.sType = LAYER_NEGOTIATE_INTERFACE_STRUCT,
                                       .loaderLayerInterfaceVersion = LOADER_INTERFACE_VERSION};
    PFN_vkVoidFunction get = negotiate && negotiate(&offer) == VK_SUCCESS
                                 ? offer.pfnGetInstanceProcAddr(NULL, UT_VK_SCOPE_INTERFACE_NAME)
                                 : NULL;
    dlclose(library);
    return get ? ((PFN_ut_vk_get_scope_interface)get)() : NULL;
}

void ut_vk_scope_note_layer(void)
{
    __atomic_store_n(&u_trace_vk_scope_state, MAY_HAVE_LAYER, __ATOMIC_RELAXED);
}

/* NULL without one. A command buffer proves that an instance exists, and so that its layers are
 * loaded. Threads that race here find the same. */
static const struct ut_vk_scope_interface *layer_of(VkCommandBuffer commands)
{
    if (!commands)
        return NULL;
    const struct ut_vk_scope_interface *found = layer;
    if (UT_UNLIKELY(!found &&
                    __atomic_load_n(&u_trace_vk_scope_state, __ATOMIC_RELAXED) != NO_LAYER)) {
        layer = found = ask_loaded_layer();
        __atomic_store_n(&u_trace_vk_scope_state, found ? MAY_HAVE_LAYER : NO_LAYER,
                         __ATOMIC_RELAXED);
    }
    return found;
}

bool u_trace_vk_scope_wanted(VkCommandBuffer commands)
{
    const struct ut_vk_scope_interface *found = layer_of(commands);
    return u_trace_cpu_enabled() || (found && found->is_timed(commands));
}

/* A begin and its end may be on two threads, or interleave with those of another command buffer. A
 * CPU scope would then get a wrong time, so an instant marks the recording instead. */
static void mark_begin(const char *group, const struct ut_call_args *given, const char *name,
                       va_list *format_args)
{
    if (!ut_session_takes_cpu())
        return;
    char text[U_TRACE_MAX_NAME + 1];
    struct ut_event event = ut_typed_event(group, given, name, format_args, text);
    event.type = UT_EVENT_INSTANT;
    event.track = &ut_own_thread;
    ut_writer_put_event(&event);
}

static uint64_t begin_on_cpu(struct ut_scope *cpu_scope, struct u_trace_vk_site *site,
                             bool is_block, const char *group, const struct ut_scope_call *call,
                             va_list *format_args)
{
    struct ut_call_args given;
    ut_call_args_read(&given, call->args, call->arg_count);
    given.role = U_TRACE_ROLE_NONE; /* it describes the GPU's work, not the recording of it */
    if (!is_block) {
        mark_begin(group, &given, call->name, format_args);
        return 0;
    }
    const struct ut_call_site *known = ut_call_site_get(
        call->is_constant ? &site->cpu : NULL, group, &given, call->name, format_args != NULL);
    return ut_typed_scope_open(cpu_scope, known, group, &given, call->name, format_args);
}

/* The CPU and the GPU each read the format's arguments, and so need a list of their own. */
static struct u_trace_vk_scope begin(struct ut_scope *cpu_scope, struct u_trace_vk_site *site,
                                     uint32_t flags, const char *group, VkCommandBuffer commands,
                                     struct ut_scope_call call, va_list *cpu_format_args)
{
    struct u_trace_vk_scope scope = {.id = u_trace_next_id(), .commands = commands};
    struct u_trace_arg args[U_TRACE_MAX_ARGS];
    const uint32_t count = UT_MIN(call.arg_count, U_TRACE_MAX_ARGS - 1);
    for (uint32_t i = 0; i < count; i++)
        args[i] = call.args[i];
    args[count] = U_TRACE_ID(UT_RECORDING_ID, scope.id);
    call.size = sizeof(call);
    call.is_constant = flags & U_TRACE_VK_CONSTANT_NAME_;
    call.gpu_site = &site->gpu;
    call.args = args;
    call.arg_count = count + 1;

    const bool is_block = flags & U_TRACE_VK_BLOCK_;
    if (u_trace_cpu_enabled())
        scope.cpu_token = begin_on_cpu(cpu_scope, site, is_block, group, &call, cpu_format_args);
    const struct ut_vk_scope_interface *found = layer_of(commands);
    if (found) {
        UT_KEEP_ERRNO;
        found->begin(commands, scope.id, is_block, &call);
    }
    return scope;
}

struct u_trace_vk_scope u_trace_vk_scope_begin(uintptr_t variable, struct u_trace_vk_site *site,
                                               uint32_t flags, const char *group,
                                               VkCommandBuffer commands,
                                               const struct u_trace_arg *args, uint32_t count,
                                               const char *name)
{
    return begin(&UT_BLOCK_SCOPE(variable), site, flags, group, commands,
                 (struct ut_scope_call){.name = name, .args = args, .arg_count = count}, NULL);
}

struct u_trace_vk_scope u_trace_vk_scope_begin_format(uintptr_t variable,
                                                      struct u_trace_vk_site *site, uint32_t flags,
                                                      const char *group, VkCommandBuffer commands,
                                                      const struct u_trace_arg *args,
                                                      uint32_t count, const char *format, ...)
{
    va_list for_gpu, for_cpu;
    va_start(for_gpu, format);
    va_copy(for_cpu, for_gpu);
    const struct ut_scope_call call = {
        .name = format, .format_args = &for_gpu, .args = args, .arg_count = count};
    const struct u_trace_vk_scope scope =
        begin(&UT_BLOCK_SCOPE(variable), site, flags, group, commands, call, &for_cpu);
    va_end(for_cpu);
    va_end(for_gpu);
    return scope;
}

void u_trace_vk_scope_end(VkCommandBuffer commands, uint64_t id, uint64_t cpu_token)
{
    const struct ut_vk_scope_interface *found = layer_of(commands);
    if (found) {
        UT_KEEP_ERRNO;
        found->end(commands, id);
    }
    u_trace_scope_close_(&cpu_token);
}
