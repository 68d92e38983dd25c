#include "cpu/call_site.h"

#include <stdlib.h>

#include "base/keep_errno.h"
#include "cpu/scope.h"

/* Stands in a site that has no description, or whose description is being made. */
static const struct ut_call_site undescribed;

/* Keeps descriptions reachable once the plug-in that holds their sites is unloaded. */
static _Atomic(struct ut_call_site *) all_sites;

void ut_call_args_read(struct ut_call_args *call, const struct u_trace_arg *args, uint32_t count)
{
    size_t text_room = U_TRACE_MAX_NAME;
    call->role = U_TRACE_ROLE_NONE;
    call->count = 0;
    for (const struct u_trace_arg *given = args; count--; given++) {
        if (!given->name)
            call->role = ut_checked_role(given->value.uint);
        if (!given->name || given->type > U_TRACE_VALUE_BOOL || call->count == U_TRACE_MAX_ARGS)
            continue;
        struct ut_arg *arg = &call->args[call->count++];
        *arg = (struct ut_arg){
            .name = {given->name, strnlen(given->name, U_TRACE_MAX_ARG_NAME)},
            .type = given->type,
            .unit = ut_checked_unit(given->unit),
        };
        if (arg->type == U_TRACE_VALUE_TEXT) {
            arg->value = ut_name_text(given->value.text);
            arg->value.size = UT_MIN(arg->value.size, text_room);
            text_room -= arg->value.size;
        } else {
            arg->number.uint = given->value.uint;
            if (arg->unit == U_TRACE_UNIT_ID)
                arg->notation = UT_NOTATION_HEX;
        }
    }
}

static struct ut_call_site *describe(const char *group, const struct ut_call_args *call,
                                     const char *name, bool is_format)
{
    if (!name || strlen(name) > U_TRACE_MAX_NAME)
        return NULL;
    const size_t group_size = strlen(group) + 1;
    struct ut_call_site *made = calloc(1, sizeof(*made) + group_size);
    if (!made)
        return NULL;
    char plain[U_TRACE_MAX_NAME];
    const struct ut_text text = ut_text_of(name);
    made->group = memcpy(made + 1, group, group_size);
    made->schema = ut_schema_create(call->role, is_format ? text : ut_plain_name(name, plain),
                                    call->args, call->count);
    made->format = is_format ? ut_format_parse(text) : NULL;
    if (made->schema && (!is_format || (made->format && !made->format->unusual)))
        return made;
    ut_schema_destroy(made->schema);
    free(made->format);
    free(made);
    return NULL;
}

const struct ut_call_site *ut_call_site_create(struct u_trace_site *site, const char *group,
                                               const struct ut_call_args *call, const char *name,
                                               bool is_format)
{
    UT_KEEP_ERRNO;
    /* Claiming the site first keeps a scope in the program's allocator from coming here again. */
    void *earlier = NULL;
    if (!__atomic_compare_exchange_n(&site->format, &earlier, (void *)&undescribed, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
        return earlier;
    struct ut_call_site *made = describe(group, call, name, is_format);
    if (!made)
        return &undescribed;
    made->next = atomic_exchange(&all_sites, made);
    __atomic_store_n(&site->format, made, __ATOMIC_RELEASE);
    return made;
}
