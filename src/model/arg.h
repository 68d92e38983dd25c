/* An argument of an event: a named value with a type and a unit. A number stays a number until
 * something prints it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <utrace/args.h>

#include "base/bytes.h"
#include "base/format.h"
#include "base/text.h"

union ut_number {
    uint64_t uint; /* also a bool, as 0 or 1 */
    int64_t sint;
    double real;
};

struct ut_arg {
    struct ut_text name;
    /* The value of a text argument. A number has one only where it was read from a file as text,
     * so use ut_arg_text() to show any argument. */
    struct ut_text value;
    union ut_number number;
    /* How to print the number: a format with one conversion, or NULL for plain decimal. */
    const struct ut_format *format;
    enum u_trace_value_type type;
    enum u_trace_unit unit;
};

static inline struct ut_arg ut_text_arg(struct ut_text name, struct ut_text text)
{
    return (struct ut_arg){.name = name, .value = text};
}

static inline struct ut_arg ut_uint_arg(struct ut_text name, uint64_t value, enum u_trace_unit unit)
{
    return (struct ut_arg){
        .name = name, .number.uint = value, .type = U_TRACE_VALUE_UINT, .unit = unit};
}

/* Appends the value as every output shows it, unescaped. */
void ut_arg_append(struct ut_bytes *out, const struct ut_arg *arg);

/* The same text, borrowed from `arg` or else from `scratch`, whose contents it then replaces. It is
 * empty, with `scratch->failed` set, when memory runs out. */
struct ut_text ut_arg_text(const struct ut_arg *arg, struct ut_bytes *scratch);

/* False for a text argument. */
bool ut_arg_number(const struct ut_arg *arg, double *value);

/* The first argument with this name, or NULL. */
const struct ut_arg *ut_arg_find(const struct ut_arg *args, uint32_t count, struct ut_text name);
