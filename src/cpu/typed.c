#include "cpu/typed.h"

#include "base/format_copy.h"
#include "capture/session.h"
#include "capture/writer.h"
#include "cpu/scope.h"
#include "model/packed_args.h"

struct ut_event ut_typed_event(const char *group, const struct ut_call_args *call, const char *name,
                               va_list *format_args, char text[U_TRACE_MAX_NAME + 1])
{
    struct ut_event event = {
        .group = group, .role = call->role, .args = call->args, .arg_count = call->count};
    if (format_args) {
        event.format.text = ut_name_text(name);
        event.name.text = ut_formatted_name(name, format_args, text);
    } else {
        event.name.text = ut_plain_name(name, text);
    }
    return event;
}

static uint64_t open_as_event(struct ut_scope *scope, const char *group,
                              const struct ut_call_args *call, const char *name,
                              va_list *format_args)
{
    char text[U_TRACE_MAX_NAME + 1];
    struct ut_event event = ut_typed_event(group, call, name, format_args, text);
    return ut_scope_open(scope, &event);
}

uint64_t ut_typed_scope_open(struct ut_scope *scope, const struct ut_call_site *site,
                             const char *group, const struct ut_call_args *call, const char *name,
                             va_list *format_args)
{
    const bool by_site = site && ut_scope_can_use_site();
    const uint32_t id = by_site ? ut_writer_register_schema(site->schema, site->group) : 0;
    if (!id)
        return open_as_event(scope, group, call, name, format_args);

    const uint32_t values_size =
        (uint32_t)UT_ALIGN(ut_packed_args_size(site->schema, call->args, call->count), 8);
    struct ut_record *record =
        ut_writer_open_scope(scope, values_size + (format_args ? UT_FORMAT_MAX_COPY : 0));
    if (record) {
        uint64_t *body = (uint64_t *)(record + 1);
        ut_pack_args((char *)body, site->schema, call->args, call->count);
        record->subject = id;
        record->size = values_size;
        if (format_args)
            record->size +=
                ut_format_copy_args(body + values_size / sizeof(*body), site->format, format_args);
        ut_writer_commit_scope(scope, record,
                               format_args ? UT_RECORD_TYPED_FORMATTED : UT_RECORD_TYPED);
    }
    return scope->token;
}

uint64_t u_trace_scope_open_args(uintptr_t variable, struct u_trace_site *site, const char *group,
                                 const struct u_trace_arg *args, uint32_t count, const char *name)
{
    struct ut_call_args call;
    ut_call_args_read(&call, args, count);
    return ut_typed_scope_open(&UT_BLOCK_SCOPE(variable),
                               ut_call_site_get(site, group, &call, name, false), group, &call,
                               name, NULL);
}

uint64_t u_trace_scope_open_args_format(uintptr_t variable, struct u_trace_site *site,
                                        const char *group, const struct u_trace_arg *args,
                                        uint32_t count, const char *format, ...)
{
    struct ut_call_args call;
    ut_call_args_read(&call, args, count);
    va_list format_args;
    va_start(format_args, format);
    const uint64_t token = ut_typed_scope_open(&UT_BLOCK_SCOPE(variable),
                                               ut_call_site_get(site, group, &call, format, true),
                                               group, &call, format, &format_args);
    va_end(format_args);
    return token;
}

void u_trace_scope_add_args(uintptr_t variable, const struct u_trace_arg *args, uint32_t count)
{
    if (!u_trace_cpu_enabled() || !ut_session_takes_cpu())
        return;
    struct ut_call_args call;
    ut_call_args_read(&call, args, count);
    ut_writer_add_args(&UT_BLOCK_SCOPE(variable), &(struct ut_event){.type = UT_EVENT_ARGS,
                                                                     .track = &ut_own_thread,
                                                                     .args = call.args,
                                                                     .arg_count = call.count});
}
