/* An argument of an event: a named value with a type and a unit. A number stays a number until
 * something prints it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <utrace/args.h>

#include "base/bytes.h"
#include "base/text.h"
#include "model/notation.h"

struct ut_arg {
    struct ut_text name;
    /* The value of a text argument. A number has one only where it was read from a file as text,
     * so use ut_arg_text() to show any argument. */
    struct ut_text value;
    union ut_number number;
    struct ut_notation notation;
    enum u_trace_value_type type : 16;
    enum u_trace_unit unit : 16;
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

/* A scope gets this argument just before its END if it never ended by itself, as after longjmp().
 * Its duration is then only an upper bound. */
static inline struct ut_arg ut_abandoned_arg(void)
{
    return (struct ut_arg){
        .name = UT_TEXT("abandoned"), .number.uint = 1, .type = U_TRACE_VALUE_BOOL};
}

/* These take numbers from a program or a file. One that this version does not know becomes 0. */
static inline enum u_trace_role ut_checked_role(uint64_t role)
{
    return role <= U_TRACE_ROLE_THREAD_TIMES ? (enum u_trace_role)role : U_TRACE_ROLE_NONE;
}

static inline enum u_trace_unit ut_checked_unit(uint64_t unit)
{
    return unit <= U_TRACE_UNIT_ID ? (enum u_trace_unit)unit : U_TRACE_UNIT_NONE;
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
