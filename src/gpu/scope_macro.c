#include "gpu/scope_macro.h"

#include "capture/session.h"
#include "capture/writer.h"
#include "cpu/typed.h"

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

static uint64_t begin_on_cpu(const struct ut_scope_macro *macro, const struct ut_scope_call *call)
{
    va_list *format_args = macro->cpu_format_args;
    struct ut_call_args given;
    ut_call_args_read(&given, call->args, call->arg_count);
    given.role = U_TRACE_ROLE_NONE; /* it describes the GPU's work, not the recording of it */
    if (!macro->is_block) {
        mark_begin(macro->group, &given, call->name, format_args);
        return 0;
    }
    const struct ut_call_site *known =
        ut_call_site_get(call->is_constant ? macro->cpu_site : NULL, macro->group, &given,
                         call->name, format_args != NULL);
    return ut_typed_scope_open(macro->cpu_scope, known, macro->group, &given, call->name,
                               format_args);
}

uint64_t ut_scope_macro_begin(struct ut_scope_macro *macro, struct ut_scope_call *call,
                              struct u_trace_arg args[U_TRACE_MAX_ARGS])
{
    const uint64_t id = u_trace_next_id();
    const uint32_t count = UT_MIN(call->arg_count, U_TRACE_MAX_ARGS - 1);
    for (uint32_t i = 0; i < count; i++)
        args[i] = call->args[i];
    args[count] = U_TRACE_ID(UT_RECORDING_ID, id);
    call->size = sizeof(*call);
    call->args = args;
    call->arg_count = count + 1;
    if (u_trace_cpu_enabled())
        macro->cpu_token = begin_on_cpu(macro, call);
    return id;
}
