#include "perfetto/encode.h"

#include "base/escape.h"

void ut_pb_uint(struct ut_bytes *out, uint32_t number, uint64_t value)
{
    ut_pb_head(out, UT_PB_TAG(number, UT_PB_VARINT), value);
}

void ut_pb_fixed64(struct ut_bytes *out, uint32_t number, uint64_t value)
{
    char tag[UT_PB_MAX_VARINT];
    char *end = ut_pb_store_varint(tag, UT_PB_TAG(number, UT_PB_FIXED64));
    uint64_t little = htole64(value);
    ut_bytes_append(out, tag, (size_t)(end - tag));
    ut_bytes_append(out, &little, sizeof(little));
}

void ut_pb_text(struct ut_bytes *out, uint32_t number, struct ut_text text)
{
    if (UT_LIKELY(ut_utf8_is_valid(text))) {
        ut_pb_head(out, UT_PB_TAG(number, UT_PB_BYTES), text.size);
        ut_bytes_append(out, text.data, text.size);
        return;
    }
    size_t message = ut_pb_open(out, number);
    ut_utf8_repair(out, text);
    ut_pb_close(out, message);
}

size_t ut_pb_open(struct ut_bytes *out, uint32_t number)
{
    ut_pb_head(out, UT_PB_TAG(number, UT_PB_BYTES), 0);
    return out->size;
}

/* Most messages fit the one byte of length that was left for them; the others move up. */
void ut_pb_close(struct ut_bytes *out, size_t message)
{
    if (out->failed)
        return;
    size_t size = out->size - message;
    if (UT_LIKELY(size < 0x80)) {
        out->data[message - 1] = (char)size;
        return;
    }
    char length[UT_PB_MAX_VARINT];
    size_t extra = (size_t)(ut_pb_store_varint(length, size) - length) - 1;
    if (!ut_bytes_room(out, extra))
        return;
    memmove(out->data + message + extra, out->data + message, size);
    memcpy(out->data + message - 1, length, extra + 1);
    out->size += extra;
}
