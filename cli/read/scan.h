/* Takes pieces off the ends of a text. A function that returns false leaves the text unchanged. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/macros.h"
#include "base/text.h"

#define UT_BYTE_ORDER_MARK UT_TEXT("\xef\xbb\xbf")

static inline bool ut_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ut_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool ut_is_identifier(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || c == '_' || ut_is_digit(c);
}

static inline struct ut_text ut_take(struct ut_text *text, size_t size)
{
    struct ut_text taken = {text->data, size};
    text->data += size;
    text->size -= size;
    return taken;
}

UT_ALWAYS_INLINE bool ut_starts_with(struct ut_text text, struct ut_text prefix)
{
    return text.size >= prefix.size && memcmp(text.data, prefix.data, prefix.size) == 0;
}

UT_ALWAYS_INLINE bool ut_ends_with(struct ut_text text, struct ut_text suffix)
{
    return text.size >= suffix.size &&
           memcmp(text.data + text.size - suffix.size, suffix.data, suffix.size) == 0;
}

UT_ALWAYS_INLINE bool ut_take_prefix(struct ut_text *text, struct ut_text prefix)
{
    if (!ut_starts_with(*text, prefix))
        return false;
    ut_take(text, prefix.size);
    return true;
}

static inline bool ut_take_char(struct ut_text *text, char c)
{
    if (!text->size || *text->data != c)
        return false;
    ut_take(text, 1);
    return true;
}

static inline void ut_skip_blanks(struct ut_text *text)
{
    while (text->size && ut_is_blank(*text->data))
        ut_take(text, 1);
}

static inline struct ut_text ut_trim(struct ut_text text)
{
    ut_skip_blanks(&text);
    while (text.size && ut_is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline void ut_skip_any(struct ut_text *text, const char *set)
{
    while (text->size && *text->data && strchr(set, *text->data))
        ut_take(text, 1);
}

/* Empty where no C identifier comes next. */
static inline struct ut_text ut_take_identifier(struct ut_text *text)
{
    size_t size = 0;
    if (text->size && !ut_is_digit(*text->data)) {
        while (size < text->size && ut_is_identifier(text->data[size]))
            size++;
    }
    return ut_take(text, size);
}

/* False for no digits, and for a number that 64 bits do not hold. */
UT_ALWAYS_INLINE bool ut_take_number(struct ut_text *text, uint64_t *number)
{
    const uint64_t tenth = UINT64_MAX / 10;
    uint64_t value = 0;
    size_t size = 0;
    for (; size < text->size && ut_is_digit(text->data[size]); size++) {
        if (UT_UNLIKELY(value >= tenth) && (value > tenth || text->data[size] > '5'))
            return false;
        value = value * 10 + (uint64_t)(text->data[size] - '0');
    }
    ut_take(text, size);
    *number = value;
    return size > 0;
}

/* Converts the digits with which eight characters start, all at once. Returns their count. */
static inline unsigned ut_parse_eight(const char *characters, uint64_t *number)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, characters, sizeof(word));
    word = le64toh(word) ^ '0' * ones;
    uint64_t others = (word | (word + 6 * ones)) & 0xf0 * ones;
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    word = count ? word << (64 - 8 * count) : 0;
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *number = (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

/* ut_take_number(), faster for the 8 to 16 digits that timestamps have. */
UT_ALWAYS_INLINE bool ut_take_timestamp(struct ut_text *text, uint64_t *number)
{
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t high, low;
    if (text->size <= 16 || ut_parse_eight(text->data, &high) < 8)
        return ut_take_number(text, number);
    unsigned count = ut_parse_eight(text->data + 8, &low);
    if (ut_is_digit(text->data[8 + count]))
        return ut_take_number(text, number);
    ut_take(text, 8 + count);
    *number = high * scales[count] + low;
    return true;
}

/* Whether all of the text is a whole number, perhaps written as 1000.0 or 1000,00. With three zeros
 * it might be a group of thousands. */
static inline bool ut_parse_whole_number(struct ut_text text, uint64_t *number)
{
    if (!ut_take_number(&text, number))
        return false;
    if (text.size <= strlen(".00") && (ut_take_char(&text, '.') || ut_take_char(&text, ',')))
        ut_skip_any(&text, "0");
    return text.size == 0;
}
