/* Tells from a tracepoint's name what it is, as the generator does. Zeroed means empty. */
#pragma once

#include "base/intern.h"
#include "model/pairing.h"
#include "read/input.h"

struct ut_mesa_tracepoint {
    enum ut_point_kind kind; /* a start is UT_POINT_START_OR_INSTANT */
    uint32_t key;
    struct ut_name name; /* of its range or instant */
    bool is_annotation;  /* its string names its range */
};

struct ut_mesa_tracepoints {
    struct ut_intern full_names, keys, event_names;
    struct ut_mesa_tracepoint *by_id;
    bool *has_end; /* by key */
    size_t capacity, key_capacity;
};

/* Whether the name is that of a start or an end. */
bool ut_mesa_names_a_range(struct ut_text name);

/* Valid until the next call. NULL after refusing `input`. */
const struct ut_mesa_tracepoint *ut_mesa_tracepoint(struct ut_mesa_tracepoints *tracepoints,
                                                    struct ut_input *input, struct ut_text name);

void ut_mesa_tracepoints_fini(struct ut_mesa_tracepoints *tracepoints);
