/* printf formats that are parsed once and applied many times, to values that may have been copied
 * in another process. A parsed format never changes, so threads may share it. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/text.h"

#define UT_FORMAT_MAX_ARGS 32
#define UT_FORMAT_MAX_WIDTH 4096 /* of a field, and of a number's precision */

/* The type to pass to va_arg(). Widen an integer to 64 bits as C does, by its own sign: a 32-bit
 * program's values then print the same in a 64-bit one. */
enum ut_format_class {
    UT_FORMAT_INT, /* int or unsigned, and `*`; only the low 32 bits are read */
    UT_FORMAT_LONG,
    UT_FORMAT_UNSIGNED_LONG,
    UT_FORMAT_PTRDIFF, /* %zd and %td */
    UT_FORMAT_SIZE,    /* %zu and %tu */
    UT_FORMAT_LONG_LONG,
    UT_FORMAT_POINTER,
    UT_FORMAT_DOUBLE,
    UT_FORMAT_STRING,
};

#define UT_FORMAT_NO_PRECISION (-1)
#define UT_FORMAT_STAR_PRECISION (-2) /* the argument before holds it; negative means none */

struct ut_format_arg {
    enum ut_format_class type;
    int32_t precision; /* of a string: the most bytes that may be read from it */
};

union ut_format_value {
    uint64_t integer; /* also a pointer */
    double real;
    struct ut_text string; /* NULL data is a null pointer */
};

struct ut_format {
    /* It has %n, %m, a wide, long double, positional, locale or unknown form, a NUL, or is past a
     * limit above. It then has no arguments, and ut_format_apply() gives its text as it is: pass
     * it to vsnprintf() instead, if it is the program's own. */
    bool unusual;
    uint32_t arg_count;
    const struct ut_format_arg *args;
    uint32_t piece_count;
    const struct ut_format_piece *pieces;
};

/* Safe on any bytes, which it copies. Release the result with free(). NULL when memory runs out. */
struct ut_format *ut_format_parse(struct ut_text text);

/* The same, with its memory from one call of `allocate`, which works like calloc(). */
struct ut_format *ut_format_parse_with(struct ut_text text,
                                       void *(*allocate)(size_t count, size_t size));

/* Reads one value of a class other than DOUBLE and STRING. */
static inline uint64_t ut_format_fetch_integer(enum ut_format_class type, va_list *args)
{
    /* NOLINTBEGIN(bugprone-branch-clone,clang-analyzer-valist.Uninitialized): the types differ */
    if (type == UT_FORMAT_INT)
        return (uint64_t)va_arg(*args, int);
    if (type == UT_FORMAT_LONG)
        return (uint64_t)va_arg(*args, long);
    if (type == UT_FORMAT_UNSIGNED_LONG)
        return va_arg(*args, unsigned long);
    if (type == UT_FORMAT_PTRDIFF)
        return (uint64_t)va_arg(*args, ptrdiff_t);
    if (type == UT_FORMAT_SIZE)
        return va_arg(*args, size_t);
    if (type == UT_FORMAT_POINTER)
        return (uintptr_t)va_arg(*args, void *);
    return va_arg(*args, unsigned long long);
    /* NOLINTEND(bugprone-branch-clone,clang-analyzer-valist.Uninitialized) */
}

/* Reads `arg_count` values. Strings are measured, and borrowed. */
void ut_format_fetch(const struct ut_format *format, va_list *args, union ut_format_value *values);

/* Appends what snprintf() gives, with no NUL. Safe on any values: a `*` is held to the limit. */
void ut_format_apply(const struct ut_format *format, const union ut_format_value *values,
                     struct ut_bytes *out);
