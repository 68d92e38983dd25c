/* Turns a payload into named values, by running its tracepoint's own code. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <utrace/tracepoint.h>

#include "base/bytes.h"
#include "model/event.h"

/* Zeroed means empty. One thread at a time. Each read replaces the one before. */
struct ut_fields {
    struct ut_arg *args; /* names are the descriptor's; texts lie in `text`, unescaped */
    uint32_t count;
    const struct ut_schema *schema; /* of `args`, or NULL; it is never freed */
    enum u_trace_role role;
    struct ut_text label; /* the value that names the range; empty where none does */
    bool unstructured;    /* args[0], the only one, is free text */

    size_t capacity;
    struct ut_bytes text;
};

/* `indirect` has tp->indirect_sz bytes, at any alignment; NULL reads as zeros. False, with no
 * args, when memory runs out. */
bool ut_fields_read(struct ut_fields *fields, const struct u_tracepoint *tp, const void *payload,
                    const void *indirect);

void ut_fields_fini(struct ut_fields *fields);
