#include "print/fields.h"

#include <stdlib.h>

#include "print/field_printer.h"

/* Texts are placed last, since their buffer may move while it grows. */
static void place_values(struct ut_fields *fields, const struct u_tracepoint_cache *layout)
{
    const char *at = fields->text.data ? fields->text.data : "";
    for (uint32_t i = 0; i < layout->field_count; i++) {
        struct ut_text *value = &fields->args[i].value;
        value->data = at;
        at += value->size;
        if (layout->fields[i].field->flags & U_TRACE_FIELD_NAMES_RANGE)
            fields->label = *value;
    }
    fields->count = layout->field_count;
    fields->schema = layout->schema;
    fields->role = layout->role;
    fields->unstructured = layout->unstructured;
}

bool ut_fields_read(struct ut_fields *fields, const struct u_tracepoint *tp, const void *payload,
                    const void *indirect)
{
    fields->count = 0;
    fields->label = (struct ut_text){0};
    fields->unstructured = false;
    fields->schema = NULL;
    fields->role = U_TRACE_ROLE_NONE;
    if (!tp->cache && !tp->print_fields && !tp->print) {
        fields->role = ut_tracepoint_role(tp);
        return true;
    }
    struct u_tracepoint_cache *layout = ut_layout_get(tp);
    if (!layout)
        return false;

    ut_bytes_clear(&fields->text);
    bool done = UT_ARRAY_RESERVE(fields->args, fields->capacity, layout->field_count);
    if (done) {
        struct u_trace_field_printer printer = {
            .out = &fields->text, .style = UT_STYLE_RAW, .arg = fields->args};
        ut_field_printer_run(&printer, layout, tp, payload, indirect);
        done = !fields->text.failed;
    }
    if (done)
        place_values(fields, layout);
    ut_layout_put(tp, layout);
    return done;
}

void ut_fields_fini(struct ut_fields *fields)
{
    free(fields->args);
    ut_bytes_fini(&fields->text);
    *fields = (struct ut_fields){0};
}
