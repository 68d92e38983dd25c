/* Types that feature_tracepoints.py mentions. */
#pragma once

#include <stdint.h>
#include <string.h>

enum {
    FEATURE_WAIT = 1,
    FEATURE_FLUSH = 4,
};

typedef uint8_t digest[4];

struct extent {
    uint16_t width, height;
};

struct __attribute__((aligned(16))) vector {
    float x, y, z, w;
};

struct flag_names {
    char text[8];
};

static inline void copy_digest(uint8_t *to, const uint8_t *from)
{
    memcpy(to, from, sizeof(digest));
}

static inline void copy_upper(char *to, const char *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (char)(from[i] & ~0x20);
}

/* Its result lives only until the end of the expression. */
static inline struct flag_names name_flags(unsigned flags)
{
    struct flag_names names = {"none"};
    if (flags)
        memcpy(names.text, "some", sizeof("some"));
    return names;
}
