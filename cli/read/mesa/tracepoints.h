/* Classifies a tracepoint by its name, as the generator does. Zeroed means empty. */
#pragma once

#include "base/intern.h"
#include "model/pairing.h"
#include "read/input.h"

struct ut_mesa_tracepoint {
    enum ut_point_kind kind; /* a start is UT_POINT_START_OR_INSTANT */
    uint32_t key;
    struct ut_text full_name;
    struct ut_name name; /* of its range or instant; empty for an end */
    enum u_trace_role role;
    bool is_annotation; /* its string names its range */
    bool abandons;      /* as in struct ut_point */
};

struct ut_mesa_tracepoints {
    struct ut_intern full_names, keys, event_names;
    struct ut_mesa_tracepoint *by_id;
    bool *has_end; /* by key */
    size_t capacity, key_capacity;
    uint32_t recent_ids[256]; /* by a hash that is quicker than the table's, and may collide */
};

/* Whether the name is that of a start or an end. */
bool ut_mesa_names_a_range(struct ut_text name);

/* NULL for a name that has not been seen. */
static inline const struct ut_mesa_tracepoint *
ut_mesa_known_tracepoint(struct ut_mesa_tracepoints *tracepoints, struct ut_text name)
{
    uint8_t slot =
        name.size
            ? (uint8_t)(name.size * 29 + name.data[name.size - 1] * 7 + name.data[name.size / 2])
            : 0;
    uint32_t *id = &tracepoints->recent_ids[slot];
    if (UT_UNLIKELY(!*id || !ut_text_equal(name, tracepoints->by_id[*id].full_name)))
        *id = ut_intern_find(&tracepoints->full_names, name);
    return *id ? &tracepoints->by_id[*id] : NULL;
}

/* The same, but adds a new name, which makes earlier results invalid. NULL after refusing `input`.
 */
const struct ut_mesa_tracepoint *ut_mesa_tracepoint(struct ut_mesa_tracepoints *tracepoints,
                                                    struct ut_input *input, struct ut_text name);

void ut_mesa_tracepoints_fini(struct ut_mesa_tracepoints *tracepoints);
