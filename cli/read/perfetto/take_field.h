/* Takes the field of a protobuf message that is expected next, which is faster than asking which
 * one comes. Field numbers are below 2,048. A function that returns false leaves the reader as it
 * was. */
#pragma once

#include "perfetto/decode.h"

UT_ALWAYS_INLINE size_t ut_pb_tag_size(uint32_t number)
{
    return number < 16 ? 1 : 2;
}

UT_ALWAYS_INLINE bool ut_pb_has_next(const struct ut_pb_reader *pb, uint32_t number,
                                     enum ut_pb_wire wire)
{
    const uint32_t tag = number << 3 | wire;
    if (UT_UNLIKELY((size_t)(pb->end - pb->at) <= ut_pb_tag_size(number)))
        return false;
    return number < 16 ? pb->at[0] == tag
                       : (pb->at[0] == (uint8_t)(tag | 0x80)) & (pb->at[1] == tag >> 7);
}

/* Takes a tag and the number after it, which for UT_PB_BYTES is their size. */
UT_ALWAYS_INLINE bool ut_pb_take_head(struct ut_pb_reader *pb, uint32_t number,
                                      enum ut_pb_wire wire, uint64_t *value)
{
    if (UT_UNLIKELY(!ut_pb_has_next(pb, number, wire)))
        return false;
    const uint8_t *at = pb->at + ut_pb_tag_size(number);
    if (UT_LIKELY(at[0] < 0x80)) {
        *value = at[0];
        pb->at = at + 1;
        return true;
    }
    if (pb->end - at > 1 && at[1] < 0x80) {
        *value = (at[0] & 0x7fu) | (uint64_t)at[1] << 7;
        pb->at = at + 2;
        return true;
    }
    struct ut_pb_reader rest = {at, pb->end, false};
    uint64_t long_value;
    if (UT_UNLIKELY(!ut_pb_read_varint(&rest, &long_value)))
        return false;
    *value = long_value;
    pb->at = rest.at;
    return true;
}

UT_ALWAYS_INLINE bool ut_pb_take_number(struct ut_pb_reader *pb, uint32_t number, uint64_t *value)
{
    return ut_pb_take_head(pb, number, UT_PB_VARINT, value);
}

UT_ALWAYS_INLINE bool ut_pb_take_bytes(struct ut_pb_reader *pb, uint32_t number,
                                       struct ut_text *bytes)
{
    struct ut_pb_reader rest = {pb->at, pb->end, false};
    uint64_t size;
    if (UT_UNLIKELY(!ut_pb_take_head(&rest, number, UT_PB_BYTES, &size) ||
                    size > (size_t)(rest.end - rest.at)))
        return false;
    *bytes = (struct ut_text){(const char *)rest.at, (size_t)size};
    pb->at = rest.at + size;
    return true;
}
