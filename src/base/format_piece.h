/* The inside of a parsed format, shared by the parser and the code that applies it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/digits.h"
#include "base/macros.h"
#include "base/text.h"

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
    for (size_t done = UT_COPY_BLOCK; UT_UNLIKELY(done < text.size); done += UT_COPY_BLOCK)
        memcpy(out + done, text.data + done, UT_COPY_BLOCK);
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
__attribute__((always_inline)) static inline char *
ut_format_bare(char *out, const struct ut_format_piece *piece, uint64_t value)
{
    const char conversion = piece->conversion;
    if (conversion == 'd') {
        value = (uint64_t)ut_format_signed(piece, value);
        const bool negative = (int64_t)value < 0;
        *out = '-';
        out += negative;
        value = negative ? -value : value;
    } else {
        value = ut_format_unsigned(piece, value);
        if (conversion != 'u')
            return ut_digits_hex(out, value, conversion == 'x' ? 'a' : 'A');
    }
    return ut_digits_decimal(out, value);
}
