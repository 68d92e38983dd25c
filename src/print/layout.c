#include "print/layout.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/format_piece.h"
#include "model/known_roles.h"

/* Stands for the `print` of a descriptor that was written by hand. */
static const struct u_tracepoint_field printed_text = {"unstructured", "%s",
                                                       U_TRACE_FIELD_UNSTRUCTURED};

/* Layouts last as long as the process. This keeps them reachable once their plug-in is unloaded. */
static _Atomic(struct u_tracepoint_cache *) kept;

static bool is_plain(const struct ut_format *format)
{
    for (uint32_t i = 0; i < format->piece_count; i++) {
        const struct ut_format_piece *piece = &format->pieces[i];
        /* A locale may put a comma into a real number. */
        if (!ut_text_is_plain(piece->literal) || !strchr("douxXp", piece->conversion))
            return false;
    }
    return !format->unusual;
}

static bool parse_field(struct ut_field_layout *layout, const struct u_tracepoint_field *field)
{
    layout->field = field;
    layout->arg.name = ut_text_of(field->name);
    layout->format = ut_format_parse(ut_text_of(field->format));
    if (!layout->format)
        return false;
    if (!(field->flags & (U_TRACE_FIELD_NAMES_RANGE | U_TRACE_FIELD_UNSTRUCTURED)))
        layout->arg.type = ut_notation_of_format(layout->format, &layout->arg.notation);
    if (layout->arg.type != U_TRACE_VALUE_TEXT)
        layout->arg.unit = ut_checked_unit(field->flags >> U_TRACE_FIELD_UNIT_SHIFT & UINT8_MAX);
    layout->plain = is_plain(layout->format);
    if (layout->plain && layout->format->piece_count == 1 && layout->format->pieces[0].bare)
        layout->integer = layout->format->pieces[0];
    return true;
}

static struct ut_text compose(struct ut_bytes *text, unsigned style, const char *before,
                              const char *name, const char *after)
{
    const size_t start = text->size;
    ut_bytes_append(text, before, strlen(before));
    (style == UT_PRINT_JSON ? ut_escape_json : ut_escape_terminal)(text, ut_text_of(name));
    ut_bytes_append(text, after, strlen(after));
    return (struct ut_text){text->failed ? NULL : text->data + start, text->size - start};
}

/* `before` is the last text composed, so the literal is appended to it. */
static void compose_before(struct ut_bytes *text, struct ut_field_layout *field, unsigned style,
                           struct ut_text before)
{
    const struct ut_text literal = field->integer.literal;
    ut_bytes_append(text, literal.data, literal.size);
    field->before[style] = before;
    field->before_integer[style] = (struct ut_text){before.data, before.size + literal.size};
}

static void compose_json(struct u_tracepoint_cache *layout, const char *name)
{
    struct ut_bytes *text = &layout->text;
    struct ut_line_layout *line = &layout->lines[UT_PRINT_JSON];
    line->before_time =
        compose(text, UT_PRINT_JSON, "\n{\"event\": \"", name, "\", \"time_ns\": \"");
    line->after_time = compose(text, UT_PRINT_JSON, "\", \"params\": {", "", "");
    line->end = compose(text, UT_PRINT_JSON, layout->field_count ? "\"}}," : "}},", "", "");
    for (uint32_t i = 0; i < layout->field_count; i++) {
        struct ut_field_layout *field = &layout->fields[i];
        compose_before(
            text, field, UT_PRINT_JSON,
            compose(text, UT_PRINT_JSON, i ? "\", \"" : "\"", field->field->name, "\": \""));
    }
}

static void compose_text_and_csv(struct u_tracepoint_cache *layout, const char *name)
{
    struct ut_bytes *text = &layout->text;
    const bool named = layout->field_count && !layout->unstructured;
    const struct ut_text nothing = compose(text, UT_PRINT_TEXT, "", "", "");
    const struct ut_text end = compose(text, UT_PRINT_TEXT, named ? ", \n" : "\n", "", "");
    layout->lines[UT_PRINT_TEXT] = (struct ut_line_layout){
        nothing, compose(text, UT_PRINT_TEXT, ": ", name, layout->field_count ? ": " : ""), end};
    layout->lines[UT_PRINT_CSV] =
        (struct ut_line_layout){nothing, compose(text, UT_PRINT_CSV, ",", name, ","), end};
    for (uint32_t i = 0; i < layout->field_count; i++) {
        struct ut_field_layout *field = &layout->fields[i];
        const char *name_part = named ? field->field->name : "";
        compose_before(text, field, UT_STYLE_RAW, compose(text, UT_STYLE_RAW, "", "", ""));
        for (unsigned style = UT_PRINT_TEXT; style <= UT_PRINT_CSV; style++)
            compose_before(text, field, style,
                           compose(text, style, i ? ", " : "", name_part, named ? "=" : ""));
    }
}

/* The first pass grows the buffer, so that it stands still while the second points into it. */
static bool compose_all(struct u_tracepoint_cache *layout, const char *name)
{
    for (int pass = 0; pass < 2; pass++) {
        layout->text.size = 0;
        compose_json(layout, name);
        compose_text_and_csv(layout, name);
        char *slack = ut_bytes_room(&layout->text, UT_COPY_BLOCK);
        if (!slack || layout->text.failed)
            return false;
        memset(slack, 0, UT_COPY_BLOCK);
    }
    return true;
}

static enum u_trace_role stated_role(const struct u_tracepoint *tp)
{
    if (tp->print_json != U_TRACE_DESCRIPTOR_EXTENDED) /* NOLINT(performance-no-int-to-ptr) */
        return U_TRACE_ROLE_NONE;
    const struct u_tracepoint_ext *ext = UT_CONTAINER_OF(tp, struct u_tracepoint_ext, base);
    const bool has_role = ext->size >= offsetof(struct u_tracepoint_ext, role) + sizeof(ext->role);
    return has_role ? ut_checked_role(ext->role) : U_TRACE_ROLE_NONE;
}

enum u_trace_role ut_tracepoint_role(const struct u_tracepoint *tp)
{
    enum u_trace_role role = stated_role(tp);
    if (role || tp->type == u_tracepoint_type_marker)
        return role;
    role = ut_known_tracepoint_role(ut_text_of(tp->name),
                                    ut_text_of(tp->range_name ? tp->range_name : tp->name));
    for (uint32_t i = 0; !role && tp->print_fields && i < tp->field_count; i++) {
        if (tp->fields[i].flags & U_TRACE_FIELD_NAMES_RANGE)
            role = U_TRACE_ROLE_LABEL;
    }
    return role;
}

/* Events point to a schema for as long as they are kept, so only a layout that stays has one.
 * False when memory runs out. */
static bool add_schema(struct u_tracepoint_cache *layout, const struct u_tracepoint *tp)
{
    if (!tp->cache)
        return true;
    struct ut_arg *args = calloc(layout->field_count + 1, sizeof(*args));
    if (!args)
        return false;
    for (uint32_t i = 0; i < layout->field_count; i++)
        args[i] = layout->fields[i].arg;
    layout->schema =
        ut_schema_create(layout->role, ut_text_of(tp->range_name ? tp->range_name : tp->name), args,
                         layout->field_count);
    const bool done = layout->schema || errno != ENOMEM;
    free(args);
    return done;
}

static struct u_tracepoint_cache *build(const struct u_tracepoint *tp)
{
    const struct u_tracepoint_field *fields = tp->print_fields ? tp->fields : &printed_text;
    const uint32_t count = tp->print_fields ? tp->field_count : tp->print != NULL;
    struct u_tracepoint_cache *layout =
        calloc(1, sizeof(*layout) + count * sizeof(layout->fields[0]));
    if (!layout)
        return NULL;
    layout->field_count = count;
    layout->role = ut_tracepoint_role(tp);
    layout->unstructured = count == 1 && (fields[0].flags & U_TRACE_FIELD_UNSTRUCTURED);

    uint32_t parsed = 0;
    while (parsed < count && parse_field(&layout->fields[parsed], &fields[parsed]))
        parsed++;
    if (parsed == count && compose_all(layout, tp->name) && add_schema(layout, tp))
        return layout;
    ut_layout_destroy(layout);
    return NULL;
}

struct u_tracepoint_cache *ut_layout_create(const struct u_tracepoint *tp)
{
    struct u_tracepoint_cache *layout = build(tp), *other = NULL;
    if (!layout || !tp->cache)
        return layout;
    /* Publishes ours, or acquires that of the thread which came first. */
    if (!__atomic_compare_exchange_n(tp->cache, &other, layout, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE)) {
        ut_layout_destroy(layout);
        return other;
    }
    layout->next = atomic_exchange(&kept, layout);
    return layout;
}

void ut_layout_destroy(struct u_tracepoint_cache *layout)
{
    for (uint32_t i = 0; i < layout->field_count; i++)
        free(layout->fields[i].format);
    ut_bytes_fini(&layout->text);
    ut_schema_destroy(layout->schema);
    free(layout);
}
