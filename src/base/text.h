/* A borrowed run of bytes: not terminated, and not necessarily valid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct ut_text {
    const char *data; /* may be NULL where size is 0 */
    size_t size;
};

#define UT_TEXT(literal) ((struct ut_text){"" literal, sizeof(literal) - 1})

static inline struct ut_text ut_text_of(const char *string)
{
    return (struct ut_text){string, strlen(string)};
}

static inline bool ut_text_equal(struct ut_text a, struct ut_text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
