#include "perfetto/encode.h"

#include "base/escape.h"

/* Stores a tag and a varint, which for UT_PB_BYTES is the length of what follows. */
static inline void put_head(struct ut_bytes *out, uint32_t tag, uint64_t value)
{
    char *room = ut_bytes_room(out, (size_t)2 * UT_PB_MAX_VARINT);
    if (room)
        out->size += (size_t)(ut_pb_store_varint(ut_pb_store_varint(room, tag), value) - room);
}

void ut_pb_uint(struct ut_bytes *out, uint32_t number, uint64_t value)
{
    put_head(out, UT_PB_TAG(number, UT_PB_VARINT), value);
}

void ut_pb_fixed64(struct ut_bytes *out, uint32_t number, uint64_t value)
{
    char tag[UT_PB_MAX_VARINT];
    char *end = ut_pb_store_varint(tag, UT_PB_TAG(number, UT_PB_FIXED64));
    uint64_t little = htole64(value);
    ut_bytes_append(out, tag, (size_t)(end - tag));
    ut_bytes_append(out, &little, sizeof(little));
}

void ut_pb_bytes(struct ut_bytes *out, uint32_t number, struct ut_text bytes)
{
    put_head(out, UT_PB_TAG(number, UT_PB_BYTES), bytes.size);
    ut_bytes_append(out, bytes.data, bytes.size);
}

void ut_pb_text(struct ut_bytes *out, uint32_t number, struct ut_text text)
{
    if (UT_LIKELY(ut_utf8_is_valid(text))) {
        ut_pb_bytes(out, number, text);
        return;
    }
    size_t message = ut_pb_open(out, number);
    ut_utf8_repair(out, text);
    ut_pb_close(out, message);
}

size_t ut_pb_open(struct ut_bytes *out, uint32_t number)
{
    put_head(out, UT_PB_TAG(number, UT_PB_BYTES), 0);
    return out->size;
}

/* Writes the length of a message for which `reserved` bytes were too few, and moves it up. */
static void close_by_moving(struct ut_bytes *out, size_t message, size_t reserved)
{
    size_t size = out->size - message;
    char length[UT_PB_MAX_VARINT];
    size_t extra = (size_t)(ut_pb_store_varint(length, size) - length) - reserved;
    if (!ut_bytes_room(out, extra))
        return;
    memmove(out->data + message + extra, out->data + message, size);
    memcpy(out->data + message - reserved, length, extra + reserved);
    out->size += extra;
}

void ut_pb_close(struct ut_bytes *out, size_t message)
{
    if (out->failed)
        return;
    size_t size = out->size - message;
    if (UT_LIKELY(size < 0x80))
        out->data[message - 1] = (char)size;
    else
        close_by_moving(out, message, 1);
}

void ut_pb_close_long(struct ut_bytes *out, size_t message)
{
    if (out->failed)
        return;
    size_t size = out->size - message;
    if (UT_LIKELY(size < 0x4000)) {
        out->data[message - 2] = (char)(size | 0x80);
        out->data[message - 1] = (char)(size >> 7);
    } else {
        close_by_moving(out, message, 2);
    }
}
