/* U_TRACE_VK_SCOPE: a CPU scope for the recording here, and a GPU range in the layer. */
#include <dlfcn.h>
#include <vulkan/vk_layer.h>

#include <utrace/vulkan.h>

#include "base/keep_errno.h"
#include "gpu/scope_macro.h"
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

static struct u_trace_vk_scope begin(struct ut_scope *cpu_scope, struct u_trace_vk_site *site,
                                     uint32_t flags, const char *group, VkCommandBuffer commands,
                                     struct ut_scope_call call, va_list *cpu_format_args)
{
    call.is_constant = flags & U_TRACE_VK_CONSTANT_NAME_;
    call.gpu_site = &site->gpu;
    struct u_trace_arg args[U_TRACE_MAX_ARGS];
    struct ut_scope_macro macro = {.cpu_scope = cpu_scope,
                                   .cpu_site = &site->cpu,
                                   .group = group,
                                   .is_block = flags & U_TRACE_VK_BLOCK_,
                                   .cpu_format_args = cpu_format_args};
    const uint64_t id = ut_scope_macro_begin(&macro, &call, args);
    const struct ut_vk_scope_interface *found = layer_of(commands);
    if (found) {
        UT_KEEP_ERRNO;
        found->begin(commands, id, macro.is_block, &call);
    }
    return (struct u_trace_vk_scope){id, commands, macro.cpu_token};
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
