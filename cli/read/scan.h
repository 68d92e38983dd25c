/* Takes pieces off the ends of a text. What returns false leaves the text as it was. */
#pragma once

#include <stdint.h>

#include "base/text.h"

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

static inline bool ut_starts_with(struct ut_text text, struct ut_text prefix)
{
    return text.size >= prefix.size && memcmp(text.data, prefix.data, prefix.size) == 0;
}

static inline bool ut_ends_with(struct ut_text text, struct ut_text suffix)
{
    return text.size >= suffix.size &&
           memcmp(text.data + text.size - suffix.size, suffix.data, suffix.size) == 0;
}

static inline bool ut_take_prefix(struct ut_text *text, struct ut_text prefix)
{
    if (!ut_starts_with(*text, prefix))
        return false;
    ut_take(text, prefix.size);
    return true;
}

static inline bool ut_take_char(struct ut_text *text, char c)
{
    return ut_take_prefix(text, (struct ut_text){&c, 1});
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
static inline bool ut_take_number(struct ut_text *text, uint64_t *number)
{
    const size_t safe_digits = 19;
    uint64_t value = 0;
    size_t size = 0, safe_size = text->size < safe_digits ? text->size : safe_digits;
    for (; size < safe_size && ut_is_digit(text->data[size]); size++)
        value = value * 10 + (uint64_t)(text->data[size] - '0');
    for (; size >= safe_digits && size < text->size && ut_is_digit(text->data[size]); size++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text->data[size] - '0', &value))
            return false;
    }
    ut_take(text, size);
    *number = value;
    return size > 0;
}
