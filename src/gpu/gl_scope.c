/* U_TRACE_GL_SCOPE: a CPU scope here, and a GPU range in the OpenGL interposer. */
#include <dlfcn.h>

#include <utrace/gl.h>

#include "base/keep_errno.h"
#include "gpu/gl_scope_interface.h"
#include "gpu/scope_macro.h"

uint32_t u_trace_gl_scope_state = true;

/* NULL without one. It is preloaded or it is absent, so one look is enough. */
static const struct ut_gl_scope_interface *find_interposer(void)
{
    static _Atomic ut_gl_get_scope_interface known;
    ut_gl_get_scope_interface get = known;
    if (UT_UNLIKELY(!get && __atomic_load_n(&u_trace_gl_scope_state, __ATOMIC_RELAXED))) {
        UT_KEEP_ERRNO;
        *(void **)&get = dlsym(RTLD_DEFAULT, UT_GL_SCOPE_INTERFACE_NAME);
        known = get;
        if (!get) {
            dlerror(); /* the program must not find our failure there */
            __atomic_store_n(&u_trace_gl_scope_state, false, __ATOMIC_RELAXED);
        }
    }
    return get ? get() : NULL;
}

bool u_trace_gl_scope_wanted(void)
{
    const struct ut_gl_scope_interface *interposer = find_interposer();
    return u_trace_cpu_enabled() || (interposer && interposer->is_timed());
}

static struct u_trace_gl_scope begin(struct ut_scope *cpu_scope, struct u_trace_gl_site *site,
                                     uint32_t flags, const char *group, struct ut_scope_call call,
                                     va_list *cpu_format_args)
{
    call.is_constant = flags & U_TRACE_GL_CONSTANT_NAME_;
    call.gpu_site = &site->gpu;
    struct u_trace_arg args[U_TRACE_MAX_ARGS];
    struct ut_scope_macro macro = {.cpu_scope = cpu_scope,
                                   .cpu_site = &site->cpu,
                                   .group = group,
                                   .is_block = flags & U_TRACE_GL_BLOCK_,
                                   .cpu_format_args = cpu_format_args};
    const uint64_t id = ut_scope_macro_begin(&macro, &call, args);
    const struct ut_gl_scope_interface *interposer = find_interposer();
    if (interposer) {
        UT_KEEP_ERRNO;
        interposer->begin(id, macro.is_block, &call);
    }
    return (struct u_trace_gl_scope){id, macro.cpu_token};
}

struct u_trace_gl_scope u_trace_gl_scope_begin(uintptr_t variable, struct u_trace_gl_site *site,
                                               uint32_t flags, const char *group,
                                               const struct u_trace_arg *args, uint32_t count,
                                               const char *name)
{
    return begin(&UT_BLOCK_SCOPE(variable), site, flags, group,
                 (struct ut_scope_call){.name = name, .args = args, .arg_count = count}, NULL);
}

struct u_trace_gl_scope u_trace_gl_scope_begin_format(uintptr_t variable,
                                                      struct u_trace_gl_site *site, uint32_t flags,
                                                      const char *group,
                                                      const struct u_trace_arg *args,
                                                      uint32_t count, const char *format, ...)
{
    va_list for_gpu, for_cpu;
    va_start(for_gpu, format);
    va_copy(for_cpu, for_gpu);
    const struct ut_scope_call call = {
        .name = format, .format_args = &for_gpu, .args = args, .arg_count = count};
    const struct u_trace_gl_scope scope =
        begin(&UT_BLOCK_SCOPE(variable), site, flags, group, call, &for_cpu);
    va_end(for_cpu);
    va_end(for_gpu);
    return scope;
}

void u_trace_gl_scope_end(uint64_t id, uint64_t cpu_token)
{
    const struct ut_gl_scope_interface *interposer = find_interposer();
    if (interposer) {
        UT_KEEP_ERRNO;
        interposer->end(id);
    }
    u_trace_scope_close_(&cpu_token);
}
