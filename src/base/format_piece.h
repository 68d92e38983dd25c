/* The inside of a parsed format, shared by the parser and the code that applies it. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/digits.h"
#include "base/format.h"

/* In the order of UT_FORMAT_FLAGS. */
enum ut_format_flag {
    UT_FORMAT_LEFT = 1 << 0,
    UT_FORMAT_PLUS = 1 << 1,
    UT_FORMAT_SPACE = 1 << 2,
    UT_FORMAT_ALTERNATE = 1 << 3,
    UT_FORMAT_ZERO = 1 << 4,
};

#define UT_FORMAT_FLAGS "-+ #0"

/* Literal text, then at most one conversion. */
struct ut_format_piece {
    struct ut_text literal; /* may be read in blocks: see ut_copy_blocks() */
    char conversion;        /* 0 for none */
    bool bare;              /* an integer in base 10 or 16, with no flag, width or precision */
    bool star_width;
    uint8_t flags;
    uint8_t unused_bits; /* of the 64 in an integer's value */
    int32_t width, precision;
};

#define UT_COPY_BLOCK 32

/* Copies short text faster than memcpy(), by reading and writing up to a block too much. */
static inline char *ut_copy_blocks(char *out, struct ut_text text)
{
    memcpy(out, text.data, UT_COPY_BLOCK);
    if (UT_UNLIKELY(text.size > UT_COPY_BLOCK))
        memcpy(out, text.data, text.size);
    return out + text.size;
}

static inline uint64_t ut_format_unsigned(const struct ut_format_piece *piece, uint64_t value)
{
    return value << piece->unused_bits >> piece->unused_bits;
}

static inline int64_t ut_format_signed(const struct ut_format_piece *piece, uint64_t value)
{
    return (int64_t)(value << piece->unused_bits) >> piece->unused_bits;
}

/* Needs UT_DIGITS_ROOM bytes and one for the sign. Returns the end. */
static inline char *ut_format_bare(char *out, const struct ut_format_piece *piece, uint64_t value)
{
    if (piece->conversion == 'd') {
        value = (uint64_t)ut_format_signed(piece, value);
        const bool negative = (int64_t)value < 0;
        *out = '-';
        return ut_digits_decimal(out + negative, negative ? -value : value);
    }
    value = ut_format_unsigned(piece, value);
    if (piece->conversion == 'u')
        return ut_digits_decimal(out, value);
    return ut_digits_hex(out, value, piece->conversion == 'x' ? 'a' : 'A');
}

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
