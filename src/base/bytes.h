/* A byte buffer and arrays that grow. Zeroed means empty. Not thread safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

UT_BEGIN_SHARED

struct ut_bytes {
    char *data;
    size_t size, capacity;
    bool failed; /* an allocation failed; stays set, so that one check can follow many appends */
};

/* The slow half of ut_bytes_room(). */
char *ut_bytes_grow(struct ut_bytes *bytes, size_t room);

/* Returns `room` writable bytes at the end, or NULL. The caller adds what it used to `size`. */
static inline char *ut_bytes_room(struct ut_bytes *bytes, size_t room)
{
    if (UT_LIKELY(bytes->capacity - bytes->size > room))
        return bytes->data + bytes->size;
    return ut_bytes_grow(bytes, room);
}

static inline void ut_bytes_append(struct ut_bytes *bytes, const void *data, size_t size)
{
    char *room = ut_bytes_room(bytes, size);
    if (room && size) {
        memcpy(room, data, size);
        bytes->size += size;
    }
}

static inline struct ut_text ut_bytes_text(const struct ut_bytes *bytes)
{
    return (struct ut_text){bytes->data, bytes->size};
}

/* Empties it, forgets a failure and keeps the memory. */
static inline void ut_bytes_clear(struct ut_bytes *bytes)
{
    bytes->size = 0;
    bytes->failed = false;
}

/* Appends, and leaves a NUL after the end that `size` does not count. */
void ut_bytes_printf(struct ut_bytes *bytes, const char *format, ...) UT_PRINTF(2, 3);

void ut_bytes_fini(struct ut_bytes *bytes);

/* The slow half of UT_ARRAY_RESERVE(); `items` is the address of the array's pointer. */
bool ut_array_grow(void *items, size_t *capacity, size_t count, size_t item_size);

/* Makes the malloc'ed array `items`, whose size_t `capacity` is kept beside it, hold at least
 * `count` items. New ones are zeroed. False, with nothing changed, when memory runs out. */
#define UT_ARRAY_RESERVE(items, capacity, count) \
    (UT_LIKELY((size_t)(count) <= (capacity)) || \
     ut_array_grow(&(items), &(capacity), count, sizeof(__typeof__(*(items)))))

UT_END_SHARED
