/* What generated code is made of: the description of a tracepoint, and the calls that record and
 * print one. Programs write a definition file (docs/tracepoints.md) and rarely need this header. */
#ifndef UTRACE_TRACEPOINT_H
#define UTRACE_TRACEPOINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <utrace/api.h>
#include <utrace/args.h>

U_TRACE_BEGIN_DECLS

struct u_trace;
struct u_trace_address;
struct u_trace_field_printer;
struct u_tracepoint_cache;

/* A longer variable-length string is cut here, and U_TRACE_CUT_MARK follows it. */
#define U_TRACE_MAX_STRING 65536
#define U_TRACE_CUT_MARK "...[cut]"

enum u_tracepoint_type {
    u_tracepoint_type_marker, /* an instant */
    u_tracepoint_type_begin_range,
    u_tracepoint_type_end_range,
};

enum u_tracepoint_field_flags {
    U_TRACE_FIELD_NAMES_RANGE = 1 << 0,  /* its value, unless empty, is shown as the range's name */
    U_TRACE_FIELD_GROUPS = 1 << 1,       /* `ranges` keeps its values apart */
    U_TRACE_FIELD_UNSTRUCTURED = 1 << 2, /* free text, and the tracepoint's only field */
    U_TRACE_FIELD_INDIRECT = 1 << 3,     /* it is unknown until the GPU has run */
};

/* The bits of a field's flags that give its enum u_trace_unit. */
#define U_TRACE_FIELD_UNIT_SHIFT 8
#define U_TRACE_FIELD_UNIT(unit) (U_TRACE_UNIT_##unit << U_TRACE_FIELD_UNIT_SHIFT)

/* A field is a number where its format prints one number, perhaps after "0x", and nothing else. */
struct u_tracepoint_field {
    const char *name;
    const char *format; /* printf's */
    uint32_t flags;     /* enum u_tracepoint_field_flags, and U_TRACE_FIELD_UNIT() */
};

/* Constant, and outlives every event of it. One written by hand needs only a name. */
struct u_tracepoint {
    const char *name;
    uint32_t payload_sz;  /* bytes, without variable-length strings; alignment is at most 8 */
    uint32_t indirect_sz; /* bytes of all indirect arguments, which lie back to back */
    uint32_t flags;       /* passed to the driver's timestamp callbacks */
    uint16_t tp_idx;      /* its place in the definition file */

    /* For descriptors written by hand. What `print` writes is the event's text in every output;
     * `print_json` is never called: see U_TRACE_DESCRIPTOR_EXTENDED. */
    void (*print)(FILE *out, const void *payload, const void *indirect);
    void (*print_json)(FILE *out, const void *payload, const void *indirect);

    /* The driver's own Perfetto output, or NULL. Called on the context's thread. */
    void (*perfetto)(void *pctx, uint64_t ts_ns, uint16_t tp_idx, const void *flush_data,
                     const void *payload, const void *indirect);

    enum u_tracepoint_type type;
    /* What timelines call it; NULL means `name`. */
    const char *range_name;
    /* For an end, the start that it closes; NULL means the innermost open range. For a start, an
     * earlier start of the same range, which stands for it, or NULL. */
    const struct u_tracepoint *begin;

    uint32_t field_count;
    const struct u_tracepoint_field *fields;
    /* Gives each field its value, in order, with the calls below. On the context's thread. */
    void (*print_fields)(struct u_trace_field_printer *printer, const void *payload,
                         const void *indirect);
    /* Points to a static pointer, NULL at first, where the library keeps the parsed formats. */
    struct u_tracepoint_cache **cache;
};

/* A descriptor that can grow. Pass `&base` wherever a struct u_tracepoint is wanted. */
struct u_tracepoint_ext {
    struct u_tracepoint base; /* with U_TRACE_DESCRIPTOR_EXTENDED as its `print_json` */
    uint32_t size;            /* of this struct; members beyond it count as 0 */
    enum u_trace_role role;   /* of the range; without one, a well-known name gives it */
};

/* struct u_tracepoint has no size, and no spare bit that older programs are sure to have cleared.
 * So this value, which is no function's address, says that a descriptor is the `base` above. */
#ifdef __cplusplus
#define U_TRACE_DESCRIPTOR_EXTENDED \
    reinterpret_cast<void (*)(FILE *, const void *, const void *)>(1)
#else
#define U_TRACE_DESCRIPTOR_EXTENDED ((void (*)(FILE *, const void *, const void *))1)
#endif

/* Records an event in `ut`, and returns room for its payload, 8-byte aligned and not cleared, to be
 * filled before the next call on `ut`. NULL where the event was dropped. One thread for each `ut`.
 */
U_TRACE_HOT_API void *u_trace_append(struct u_trace *ut, void *cs, const struct u_tracepoint *tp);

/* The same, with `variable_sz` more bytes of payload, and with indirect arguments. The arrays are
 * borrowed for the call. */
U_TRACE_API void *u_trace_appendv(struct u_trace *ut, void *cs, const struct u_tracepoint *tp,
                                  unsigned variable_sz, unsigned n_indirects,
                                  const struct u_trace_address *addresses, const uint8_t *sizes);

/* Gives the next field its value. Only for `print_fields`; `format` is that field's. */
U_TRACE_HOT_API void u_trace_print_field(struct u_trace_field_printer *printer, const char *format,
                                         ...) __attribute__((format(printf, 2, 3)));

/* The same, faster, for the next `count` fields. The format of each takes one integer. */
U_TRACE_HOT_API void u_trace_print_integers(struct u_trace_field_printer *printer,
                                            const uint64_t *values, uint32_t count);

/* The bytes that a payload needs for a string of at most `length` characters. */
static inline size_t u_trace_string_room(size_t length)
{
    return length > U_TRACE_MAX_STRING ? U_TRACE_MAX_STRING + sizeof(U_TRACE_CUT_MARK) : length + 1;
}

/* How many of them to copy: one more than is kept shows whether the string goes on. */
static inline size_t u_trace_string_read_size(size_t length)
{
    return length > U_TRACE_MAX_STRING ? U_TRACE_MAX_STRING + 1 : length;
}

/* Terminates the copy, and marks it where it was cut. */
static inline void u_trace_string_end(char *copy, size_t length)
{
    if (length <= U_TRACE_MAX_STRING)
        copy[length] = '\0';
    else if (!memchr(copy, '\0', U_TRACE_MAX_STRING + 1))
        memcpy(copy + U_TRACE_MAX_STRING, U_TRACE_CUT_MARK, sizeof(U_TRACE_CUT_MARK));
}

/* Copies and terminates. `string` may be shorter than `length`, or unterminated; NULL is empty. */
static inline void u_trace_string_copy(char *copy, const char *string, size_t length)
{
    if (string) {
        strncpy(copy, string, u_trace_string_read_size(length));
        u_trace_string_end(copy, length);
    } else {
        copy[0] = '\0';
    }
}

/* The toggles of one definition file. */
struct u_trace_toggles {
    const char *variable;     /* the environment variable */
    const char *const *names; /* names[i] is bit i */
    uint32_t count;
    uint64_t defaults;
    uint64_t *enabled; /* read and written atomically */
    bool configured;   /* the library's; false at first */
};

/* Applies the environment variable, the first time that it is called. Thread safe. */
U_TRACE_API void u_trace_toggles_configure(struct u_trace_toggles *toggles);

/* Applies `words`, such as "-all,+draw", after the environment variable and earlier calls. Names
 * an unknown word on standard error, applies the rest and returns false. Thread safe. */
U_TRACE_API bool u_trace_toggles_set(struct u_trace_toggles *toggles, const char *words);

U_TRACE_END_DECLS

#endif
