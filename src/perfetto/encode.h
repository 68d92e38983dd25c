/* Appends protobuf to a buffer. Check `failed` on the buffer once, after the last call. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"
#include "perfetto/decode.h"

#define UT_PB_MAX_VARINT 10
#define UT_PB_TAG(number, wire) ((uint32_t)(number) << 3 | (wire))

/* Stores at most UT_PB_MAX_VARINT bytes, and returns their end. */
static inline char *ut_pb_store_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

void ut_pb_uint(struct ut_bytes *out, uint32_t number, uint64_t value);
void ut_pb_fixed64(struct ut_bytes *out, uint32_t number, uint64_t value);
void ut_pb_bytes(struct ut_bytes *out, uint32_t number, struct ut_text bytes);

/* Repairs invalid UTF-8. */
void ut_pb_text(struct ut_bytes *out, uint32_t number, struct ut_text text);

/* Starts a nested message, and returns what ut_pb_close() needs to end it. */
size_t ut_pb_open(struct ut_bytes *out, uint32_t number);
void ut_pb_close(struct ut_bytes *out, size_t message);

/* The same for a message that often has more than 127 bytes. Its length takes two bytes even where
 * one would do, as protobuf allows, so that the message need not move. Stores at most 8 bytes. */
static inline char *ut_pb_store_long_head(char *at, uint32_t number)
{
    return ut_pb_store_varint(at, UT_PB_TAG(number, UT_PB_BYTES)) + 2;
}

void ut_pb_close_long(struct ut_bytes *out, size_t message);

/* Stores at most 15 bytes. For UT_PB_BYTES, `value` is the length of what follows. */
static inline char *ut_pb_store_field(char *at, uint32_t number, enum ut_pb_wire wire,
                                      uint64_t value)
{
    return ut_pb_store_varint(ut_pb_store_varint(at, UT_PB_TAG(number, wire)), value);
}
