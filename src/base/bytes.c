#include "base/bytes.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_BYTES = 256,
    FIRST_ITEMS = 8
};

char *ut_bytes_grow(struct ut_bytes *bytes, size_t room)
{
    if (room < SIZE_MAX / 4 && bytes->capacity < SIZE_MAX / 4) {
        size_t capacity = UT_MAX(bytes->size + room + FIRST_BYTES, bytes->capacity * 2);
        char *data = realloc(bytes->data, capacity);
        if (data) {
            bytes->data = data;
            bytes->capacity = capacity;
            return data + bytes->size;
        }
    }
    bytes->failed = true;
    return NULL;
}

void ut_bytes_printf(struct ut_bytes *bytes, const char *format, ...)
{
    for (size_t needed = 0;;) {
        char *room = ut_bytes_room(bytes, needed);
        if (!room)
            return;
        size_t available = bytes->capacity - bytes->size;
        va_list args;
        va_start(args, format);
        int length = vsnprintf(room, available, format, args);
        va_end(args);
        if (length < 0) {
            bytes->failed = true;
            return;
        }
        needed = (size_t)length;
        if (needed < available) {
            bytes->size += needed;
            return;
        }
    }
}

void ut_bytes_fini(struct ut_bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct ut_bytes){0};
}

bool ut_array_grow(void *items, size_t *capacity, size_t count, size_t item_size)
{
    size_t wanted = UT_MAX(UT_MAX(count, *capacity * 2), FIRST_ITEMS);
    char *array;
    memcpy(&array, items, sizeof(array));
    array = reallocarray(array, wanted, item_size);
    if (!array)
        return false;
    memset(array + *capacity * item_size, 0, (wanted - *capacity) * item_size);
    memcpy(items, &array, sizeof(array));
    *capacity = wanted;
    return true;
}
