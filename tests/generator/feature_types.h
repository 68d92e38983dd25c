/* Types that feature_tracepoints.py mentions. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utrace/gpu.h>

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

/* `count` sizes follow it. */
struct tiles {
    uint64_t count;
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

static inline size_t tiles_size(const struct tiles *tiles)
{
    return sizeof(*tiles) + tiles->count * sizeof(uint64_t);
}

/* The caller frees the result of this function and the next. */
static inline char *describe_tiles(enum u_trace_backend_type backend, const struct tiles *tiles)
{
    char *text = (char *)malloc(64);
    snprintf(text, 64, "%s to %d", backend == U_TRACE_BACKEND_PERFETTO ? "drawn" : "listed",
             (int)((const uint64_t *)tiles)[tiles->count]);
    return text;
}

static inline char *describe_choice(bool choice)
{
    char *text = (char *)calloc(2, 1);
    text[0] = choice ? 'y' : 'n';
    return text;
}

/* Its result lives only until the end of the expression. */
static inline struct flag_names name_flags(unsigned flags)
{
    struct flag_names names = {"none"};
    if (flags)
        memcpy(names.text, "some", sizeof("some"));
    return names;
}
