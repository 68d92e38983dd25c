/* Numbers as text, without printf. Each function writes at `out` and returns the end. */
#pragma once

#include <stdint.h>
#include <string.h>

/* The room that any of these needs, since they write in blocks of eight. */
#define UT_DIGITS_ROOM 24

#define UT_TEN_TO_8 100000000u

/* The eight digits of a value below 10^8, as numbers, with the first in the lowest byte. Halves,
 * quarters and eighths are split off side by side, by multiplying with reciprocals. */
static inline uint64_t ut_digits_spread(uint32_t value)
{
    const uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
    const uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007fu;
    const uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
    const uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000fu;
    return tens | (pairs - tens * 10) << 8;
}

/* Stores eight characters, the lowest byte first. */
static inline void ut_digits_store(char *out, uint64_t characters)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    characters = __builtin_bswap64(characters);
#endif
    memcpy(out, &characters, sizeof(characters));
}

/* A value below 10^8, padded with zeros. */
static inline char *ut_digits_eight(char *out, uint32_t value)
{
    ut_digits_store(out, ut_digits_spread(value) | 0x3030303030303030u);
    return out + 8;
}

/* How many of the spread digits are leading zeros. The last digit never is. */
static inline unsigned ut_digits_leading_zeros(uint64_t digits)
{
    return (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
}

/* A value below 10^8. */
static inline char *ut_digits_short(char *out, uint32_t value)
{
    const uint64_t digits = ut_digits_spread(value);
    const unsigned zeros = ut_digits_leading_zeros(digits);
    ut_digits_store(out, (digits | 0x3030303030303030u) >> zeros * 8);
    return out + 8 - zeros;
}

/* As %016llu. */
static inline char *ut_digits_sixteen(char *out, uint64_t value)
{
    uint64_t high = value / UT_TEN_TO_8;
    if (high >= UT_TEN_TO_8) {
        out = ut_digits_short(out, (uint32_t)(high / UT_TEN_TO_8));
        high %= UT_TEN_TO_8;
    }
    out = ut_digits_eight(out, (uint32_t)high);
    return ut_digits_eight(out, (uint32_t)(value % UT_TEN_TO_8));
}

/* As %llu. */
__attribute__((always_inline)) static inline char *ut_digits_decimal(char *out, uint64_t value)
{
    if (value < 10) {
        *out = (char)('0' + value);
        return out + 1;
    }
    if (value < UT_TEN_TO_8)
        return ut_digits_short(out, (uint32_t)value);
    if (value / UT_TEN_TO_8 >= UT_TEN_TO_8)
        return ut_digits_sixteen(out, value);
    out = ut_digits_short(out, (uint32_t)(value / UT_TEN_TO_8));
    return ut_digits_eight(out, (uint32_t)(value % UT_TEN_TO_8));
}

/* The eight hexadecimal characters of a value, with the first in the lowest byte. */
static inline uint64_t ut_digits_spread_hex(uint32_t value, char letter_a)
{
    uint64_t nibbles = value;
    nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffffu;
    nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ffu;
    nibbles = __builtin_bswap64((nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0fu);
    const uint64_t letters = (nibbles + 0x0606060606060606u) >> 4 & 0x0101010101010101u;
    return nibbles + 0x3030303030303030u + letters * (uint64_t)(letter_a - '9' - 1);
}

/* As %llx where `letter_a` is 'a', and %llX where it is 'A'. */
static inline char *ut_digits_hex(char *out, uint64_t value, char letter_a)
{
    const uint32_t high = (uint32_t)(value >> 32), first = high ? high : (uint32_t)value;
    const unsigned zeros = (unsigned)__builtin_clz(first | 1) / 4;
    ut_digits_store(out, ut_digits_spread_hex(first, letter_a) >> zeros * 8);
    out += 8 - zeros;
    if (!high)
        return out;
    ut_digits_store(out, ut_digits_spread_hex((uint32_t)value, letter_a));
    return out + 8;
}
