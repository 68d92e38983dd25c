/* What all events of one tracepoint or scope have in common: the name, the role, and the names,
 * types and units of the arguments. It is stored once, so that each event need only carry values.
 *
 * As text, a schema has the line "role<TAB>name", and then for each argument the line
 * "type<TAB>unit<TAB>format<TAB>name". docs/trace-format.md lists the words. */
#pragma once

#include <stdatomic.h>

#include "model/arg.h"

enum {
    UT_MAX_SCHEMA_ARGS = 256
};

/* Only `id` and `joined` ever change, so threads may share a schema. */
struct ut_schema {
    struct ut_text text, name;
    enum u_trace_role role;
    /* Stands for this schema among those of one producer, or is 0. In a stream it is small and
     * dense. Before the capture buffer, it is the site that holds `text`. */
    _Atomic uint32_t id;
    _Atomic(struct ut_joined_schema *) joined; /* the results of ut_schema_join() */
    uint32_t arg_count;
    struct ut_arg args[]; /* without values */
};

/* Appends the text of a schema. Without `name`, no argument's name is written either. */
void ut_schema_append(struct ut_bytes *out, enum u_trace_role role, const struct ut_text *name,
                      const struct ut_arg *args, uint32_t arg_count);

/* Safe on any bytes, which it copies. A word that it does not know reads as none, or as text. NULL,
 * with errno set, for too many arguments (EINVAL) or when memory runs out. */
struct ut_schema *ut_schema_parse(struct ut_text text);

/* The same, from the parts. Also NULL, with EINVAL, where a name has a line break or a NUL. */
struct ut_schema *ut_schema_create(enum u_trace_role role, struct ut_text name,
                                   const struct ut_arg *args, uint32_t arg_count);

/* The schema of a range: the name and role of `start`, its arguments, and then those of `end`. It
 * belongs to `start`, and `end` must live as long. Thread safe. NULL where it cannot be made. */
const struct ut_schema *ut_schema_join(const struct ut_schema *start, const struct ut_schema *end);

/* Accepts NULL. */
void ut_schema_destroy(struct ut_schema *schema);

/* The words that a schema's text uses. */
const char *ut_role_word(enum u_trace_role role);
const char *ut_unit_word(enum u_trace_unit unit);
const char *ut_value_type_word(enum u_trace_value_type type);
