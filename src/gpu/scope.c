#include "gpu/scope.h"

#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>

#include <utrace/tracepoint.h>

#include "base/format_copy.h"
#include "cpu/call_site.h"
#include "cpu/scope.h"
#include "model/packed_args.h"
#include "model/pairing.h"

/* With "annotation" in these names, a reader of the print formats names the range by its label. */
#define START_NAME "start_scope_annotation"
#define END_NAME "end_scope_annotation"
#define NAME_IF_EMPTY "(unnamed scope)"
#define LABEL_FIELD                                \
    {                                              \
        "label", "%.*s", U_TRACE_FIELD_NAMES_RANGE \
    }

/* The tracepoint of one use of a macro. It is never freed, since batches point to it. */
struct site {
    struct site *next;
    struct u_tracepoint_ext start;
    struct u_tracepoint_cache *cache;
    struct ut_schema *schema; /* of the program's arguments */
    struct ut_format *format; /* NULL where the payload holds the finished name */
    struct u_tracepoint_field fields[1 + U_TRACE_MAX_ARGS];
    char names[][U_TRACE_MAX_ARG_NAME + 1];
};

/* The name, or the copy of its format's arguments, follows; and then the packed values. */
struct payload {
    alignas(8) const struct site *site; /* NULL for `bare_start` */
    uint32_t name_size, values_size;
};

/* Never read. It keeps leak checkers quiet after the plug-in that made a site is unloaded. */
static _Atomic(struct site *) all_sites;

static void print_text(struct u_trace_field_printer *printer, struct ut_text text)
{
    u_trace_print_field(printer, "%.*s", (int)text.size, text.size ? text.data : "");
}

/* False when memory runs out. */
static bool print_name(struct u_trace_field_printer *printer, const struct site *site,
                       struct ut_text stored)
{
    union ut_format_value values[UT_FORMAT_MAX_ARGS];
    struct ut_bytes name = {0};
    if (site && site->format && ut_format_load_args(site->format, stored, values)) {
        ut_format_apply(site->format, values, &name);
        stored = (struct ut_text){name.data, UT_MIN(name.size, U_TRACE_MAX_NAME)};
    }
    const bool is_whole = !name.failed;
    if (is_whole)
        print_text(printer, stored);
    ut_bytes_fini(&name);
    return is_whole;
}

static const char *format_of(const struct ut_arg *arg)
{
    if (arg->type == U_TRACE_VALUE_UINT)
        return arg->unit == U_TRACE_UNIT_ID ? "0x%" PRIx64 : "%" PRIu64;
    if (arg->type == U_TRACE_VALUE_INT)
        return "%" PRId64;
    return arg->type == U_TRACE_VALUE_REAL ? "%.15g" : "%.*s";
}

static void print_fields(struct u_trace_field_printer *printer, const void *bytes,
                         const void *indirect)
{
    (void)indirect;
    const struct payload *payload = bytes;
    const struct ut_text name = {(const char *)(payload + 1), payload->name_size};
    /* Fields that get no value make the event count as lost. */
    if (!print_name(printer, payload->site, name) || !payload->site)
        return;

    const struct ut_schema *schema = payload->site->schema;
    struct ut_arg args[U_TRACE_MAX_ARGS];
    ut_unpack_args(&(struct ut_text){name.data + name.size, payload->values_size}, schema, args,
                   schema->arg_count);
    for (const struct ut_arg *arg = args; arg < args + schema->arg_count; arg++) {
        if (arg->type == U_TRACE_VALUE_TEXT)
            print_text(printer, arg->value);
        else if (arg->type == U_TRACE_VALUE_BOOL)
            print_text(printer, arg->number.uint ? UT_TEXT("true") : UT_TEXT("false"));
        else if (arg->type == U_TRACE_VALUE_REAL)
            u_trace_print_field(printer, "%.15g", arg->number.real);
        else
            u_trace_print_integers(printer, &arg->number.uint, 1);
    }
}

static struct u_tracepoint_cache *bare_start_cache, *end_cache, *abandon_cache;

/* The pairing key of every GPU scope. It is also the start tracepoint, with the name but no
 * arguments, when a site cannot be allocated. */
static const struct u_tracepoint bare_start = {
    .name = START_NAME,
    .payload_sz = sizeof(struct payload),
    .type = u_tracepoint_type_begin_range,
    .range_name = NAME_IF_EMPTY,
    .field_count = 1,
    .fields = (const struct u_tracepoint_field[]){LABEL_FIELD},
    .print_fields = print_fields,
    .cache = &bare_start_cache,
};

static const struct u_tracepoint end = {
    .name = END_NAME,
    .flags = U_TRACE_END_OF_PIPE,
    .type = u_tracepoint_type_end_range,
    .range_name = NAME_IF_EMPTY,
    .begin = &bare_start,
    .cache = &end_cache,
};

const struct u_tracepoint ut_gpu_scope_abandon_tracepoint = {
    .name = UT_ABANDON_SCOPE_NAME,
    .flags = U_TRACE_END_OF_PIPE,
    .type = u_tracepoint_type_end_range,
    .range_name = NAME_IF_EMPTY,
    .begin = &bare_start,
    .cache = &abandon_cache,
};

static void destroy_site(struct site *site)
{
    ut_schema_destroy(site->schema);
    free(site->format);
    free(site);
}

/* NULL where the name has to be formatted at once. */
static struct ut_format *parse_format(const struct ut_scope_call *call)
{
    if (!call->is_constant || !call->format_args || !call->name)
        return NULL;
    struct ut_format *format = ut_format_parse(ut_text_of(call->name));
    if (format && !format->unusual)
        return format;
    free(format);
    return NULL;
}

static struct site *create_site(const struct ut_scope_call *call, const struct ut_call_args *given)
{
    struct site *site = calloc(1, sizeof(*site) + given->count * sizeof(site->names[0]));
    if (!site)
        return NULL;
    site->format = parse_format(call);
    site->schema = ut_schema_create(given->role, UT_TEXT(""), given->args, given->count);
    if (!site->schema) {
        destroy_site(site);
        return NULL;
    }
    site->fields[0] = bare_start.fields[0];
    for (uint32_t i = 0; i < given->count; i++) {
        const struct ut_arg *arg = &given->args[i];
        site->fields[1 + i] = (struct u_tracepoint_field){
            memcpy(site->names[i], arg->name.data, arg->name.size), format_of(arg),
            (uint32_t)arg->unit << U_TRACE_FIELD_UNIT_SHIFT};
    }
    site->start = (struct u_tracepoint_ext){bare_start, sizeof(site->start), given->role};
    struct u_tracepoint *start = &site->start.base;
    /* This value in `print_json` marks the descriptor as a u_tracepoint_ext. */
    start->print_json = U_TRACE_DESCRIPTOR_EXTENDED; /* NOLINT(performance-no-int-to-ptr) */
    start->begin = &bare_start;
    start->field_count += given->count;
    start->fields = site->fields;
    start->cache = &site->cache;
    return site;
}

static const struct site *find_site(const struct ut_scope_call *call,
                                    const struct ut_call_args *given)
{
    /* For a GPU scope, the opaque `format` of a u_trace_site holds our `struct site`. Acquire and
     * release publish its contents with its address. */
    void *known = __atomic_load_n(&call->gpu_site->format, __ATOMIC_ACQUIRE);
    struct site *site = UT_LIKELY(known) ? NULL : create_site(call, given);
    if (!site)
        return known;
    if (!__atomic_compare_exchange_n(&call->gpu_site->format, &known, site, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        destroy_site(site);
        return known;
    }
    site->next = atomic_exchange(&all_sites, site);
    return site;
}

void ut_gpu_scope_begin(struct u_trace *ut, void *cs, const struct ut_scope_call *call)
{
    struct ut_call_args given;
    ut_call_args_read(&given, call->args, call->arg_count);
    const struct site *site = find_site(call, &given);

    _Static_assert(UT_FORMAT_MAX_COPY > U_TRACE_MAX_NAME, "`room` also holds a formatted name");
    uint64_t room[UT_FORMAT_MAX_COPY / sizeof(uint64_t)];
    struct ut_text name = {(const char *)room, 0};
    if (!call->format_args)
        name = ut_plain_name(call->name, (char *)room);
    else if (site && site->format)
        name.size = ut_format_copy_args(room, site->format, call->format_args);
    else
        name = ut_formatted_name(call->name, call->format_args, (char *)room);

    const size_t values_size =
        site ? ut_packed_args_size(site->schema, given.args, given.count) : 0;
    struct payload *payload = u_trace_appendv(ut, cs, site ? &site->start.base : &bare_start,
                                              (unsigned)(name.size + values_size), 0, NULL, NULL);
    if (!payload)
        return;
    *payload = (struct payload){site, (uint32_t)name.size, (uint32_t)values_size};
    char *values = mempcpy(payload + 1, name.data, name.size);
    if (site)
        ut_pack_args(values, site->schema, given.args, given.count);
}

void ut_gpu_scope_end(struct u_trace *ut, void *cs)
{
    u_trace_append(ut, cs, &end);
}

void ut_gpu_scope_abandon(struct u_trace *ut, void *cs)
{
    u_trace_append(ut, cs, &ut_gpu_scope_abandon_tracepoint);
}
