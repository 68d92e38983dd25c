/* Arguments as bytes, at any alignment, for those who keep an event or pass it to another process.
 *
 * With a schema only the values are stored: 8 bytes for a number, and a 32-bit size and the bytes
 * for a text. Without one (`schema` is NULL), each value follows its own name and type. */
#pragma once

#include "model/schema.h"

size_t ut_packed_args_size(const struct ut_schema *schema, const struct ut_arg *args,
                           uint32_t count);

/* Returns the end of what it stored. */
char *ut_pack_args(char *at, const struct ut_schema *schema, const struct ut_arg *args,
                   uint32_t count);

/* Takes `count` arguments, which must be as many as a schema has, off the front of `bytes`. They
 * borrow from the bytes and from the schema. False where the bytes are damaged. */
bool ut_unpack_args(struct ut_text *bytes, const struct ut_schema *schema, struct ut_arg *args,
                    uint32_t count);

static inline char *ut_pack_text(char *at, struct ut_text text)
{
    const uint32_t size = (uint32_t)text.size;
    memcpy(at, &size, sizeof(size));
    if (size)
        memcpy(at + sizeof(size), text.data, size);
    return at + sizeof(size) + size;
}

/* Copies `size` bytes off the front of `bytes`. False where there are fewer. */
static inline bool ut_unpack(struct ut_text *bytes, void *value, size_t size)
{
    if (bytes->size < size)
        return false;
    memcpy(value, bytes->data, size);
    *bytes = (struct ut_text){bytes->data + size, bytes->size - size};
    return true;
}

static inline bool ut_unpack_text(struct ut_text *bytes, struct ut_text *text)
{
    uint32_t size;
    if (!ut_unpack(bytes, &size, sizeof(size)) || size > bytes->size)
        return false;
    *text = (struct ut_text){bytes->data, size};
    *bytes = (struct ut_text){bytes->data + size, bytes->size - size};
    return true;
}
