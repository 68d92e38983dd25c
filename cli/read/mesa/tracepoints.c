#include "read/mesa/tracepoints.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/known_roles.h"
#include "read/names.h"
#include "read/scan.h"

/* intel_begin_draw is the prefix "intel_", a start, and the range "draw". */
struct parts {
    enum ut_point_kind kind;
    struct ut_text prefix, range;
};

static bool abandons_scope(struct ut_text name)
{
    return ut_text_equal(name, UT_TEXT(UT_ABANDON_SCOPE_NAME));
}

static struct parts split(struct ut_text name)
{
    if (abandons_scope(name))
        name = UT_TEXT("end_scope_annotation");
    for (size_t i = 0; i < name.size; i++) {
        if (i && name.data[i - 1] != '_')
            continue;
        struct ut_text range = name, prefix = ut_take(&range, i);
        bool starts =
            ut_take_prefix(&range, UT_TEXT("start_")) || ut_take_prefix(&range, UT_TEXT("begin_"));
        if ((starts || ut_take_prefix(&range, UT_TEXT("end_"))) && range.size)
            return (struct parts){starts ? UT_POINT_START_OR_INSTANT : UT_POINT_END, prefix, range};
    }
    return (struct parts){UT_POINT_INSTANT, {0}, name};
}

bool ut_mesa_names_a_range(struct ut_text name)
{
    return split(name).kind != UT_POINT_INSTANT;
}

static uint32_t key_of(struct ut_intern *keys, struct parts parts)
{
    struct ut_bytes text = {0};
    ut_bytes_append(&text, parts.prefix.data, parts.prefix.size);
    ut_bytes_append(&text, " ", 1);
    ut_bytes_append(&text, parts.range.data, parts.range.size);
    uint32_t key = text.failed ? 0 : ut_intern_add(keys, ut_bytes_text(&text));
    ut_bytes_fini(&text);
    return key;
}

/* Returns its id, or 0 when memory runs out. */
static uint32_t define(struct ut_mesa_tracepoints *tracepoints, struct ut_text name)
{
    struct parts parts = split(name);
    uint32_t id = (uint32_t)tracepoints->full_names.count + 1;
    uint32_t key = key_of(&tracepoints->keys, parts);
    uint32_t name_id = ut_intern_add(&tracepoints->event_names, parts.range);
    if (!key || !name_id || !UT_ARRAY_RESERVE(tracepoints->by_id, tracepoints->capacity, id + 1) ||
        !UT_ARRAY_RESERVE(tracepoints->has_end, tracepoints->key_capacity, key + 1) ||
        !ut_intern_add(&tracepoints->full_names, name))
        return 0;

    const struct ut_text annotation = UT_TEXT("annotation");
    struct ut_name range = {ut_intern_text(&tracepoints->event_names, name_id), name_id};
    tracepoints->has_end[key] |= parts.kind == UT_POINT_END;
    tracepoints->by_id[id] = (struct ut_mesa_tracepoint){
        .kind = parts.kind,
        .key = key,
        .full_name = ut_intern_text(&tracepoints->full_names, id),
        .name = parts.kind == UT_POINT_END ? (struct ut_name){.id = 0} : range,
        .role = ut_known_tracepoint_role(name, parts.range),
        .is_annotation = memmem(name.data, name.size, annotation.data, annotation.size) != NULL,
        .abandons = abandons_scope(name),
    };
    return id;
}

const struct ut_mesa_tracepoint *ut_mesa_tracepoint(struct ut_mesa_tracepoints *tracepoints,
                                                    struct ut_input *input, struct ut_text name)
{
    const struct ut_mesa_tracepoint *known = ut_mesa_known_tracepoint(tracepoints, name);
    if (UT_LIKELY(known))
        return known;

    if (tracepoints->full_names.memory > UT_LIMIT_TRACEPOINTS) {
        ut_input_fail(input, "near byte %" PRIu64 ", tracepoints' names pass the limit of 4 MiB",
                      ut_input_offset(input));
        return NULL;
    }
    uint32_t id = define(tracepoints, name);
    if (!id) {
        ut_input_out_of_memory(input);
        return NULL;
    }
    return &tracepoints->by_id[id];
}

void ut_mesa_tracepoints_fini(struct ut_mesa_tracepoints *tracepoints)
{
    ut_intern_fini(&tracepoints->full_names);
    ut_intern_fini(&tracepoints->keys);
    ut_intern_fini(&tracepoints->event_names);
    free(tracepoints->by_id);
    free(tracepoints->has_end);
}
