/* What is worked out once for a tracepoint: its parsed formats, and the text around its values. */
#pragma once

#include <utrace/tracepoint.h>

#include "base/format_piece.h"
#include "model/schema.h"
#include "print/print_format.h"

/* A style is an enum ut_print_format, or this: the values alone, as typed arguments. */
#define UT_STYLE_RAW (UT_PRINT_JSON + 1)
#define UT_STYLE_COUNT (UT_STYLE_RAW + 1)

/* Every text here is escaped, and may be read in blocks: see ut_copy_blocks(). */
struct ut_field_layout {
    const struct u_tracepoint_field *field;
    struct ut_arg arg; /* without a value */
    struct ut_format *format;
    bool plain; /* no value of it needs escaping */
    struct ut_text before[UT_STYLE_COUNT];
    /* Where it is plain and ends with its only conversion, a bare one: that piece, and `before`
     * with the piece's literal added. */
    struct ut_format_piece integer;
    struct ut_text before_integer[UT_STYLE_COUNT];
};

/* A line is: before_time, the time, after_time, each field, end. */
struct ut_line_layout {
    struct ut_text before_time, after_time, end;
};

struct u_tracepoint_cache {
    struct u_tracepoint_cache *next;
    struct ut_bytes text;
    struct ut_line_layout lines[UT_STYLE_COUNT];
    struct ut_schema *schema; /* NULL where it has none, and events then describe themselves */
    enum u_trace_role role;
    bool unstructured;
    uint32_t field_count;
    struct ut_field_layout fields[];
};

/* The role that the descriptor states, or else the one that its name or its fields imply. */
enum u_trace_role ut_tracepoint_role(const struct u_tracepoint *tp);

/* The slow halves of the two functions below. */
struct u_tracepoint_cache *ut_layout_create(const struct u_tracepoint *tp);
void ut_layout_destroy(struct u_tracepoint_cache *layout);

/* NULL when memory runs out. Thread safe. */
static inline struct u_tracepoint_cache *ut_layout_get(const struct u_tracepoint *tp)
{
    /* Pairs with the release that publishes it. */
    struct u_tracepoint_cache *layout =
        tp->cache ? __atomic_load_n(tp->cache, __ATOMIC_ACQUIRE) : NULL;
    return UT_LIKELY(layout) ? layout : ut_layout_create(tp);
}

/* Ends the use of a layout, which is freed where its descriptor has no place to keep it. */
static inline void ut_layout_put(const struct u_tracepoint *tp, struct u_tracepoint_cache *layout)
{
    if (UT_UNLIKELY(!tp->cache))
        ut_layout_destroy(layout);
}
