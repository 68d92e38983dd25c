/* Reads protobuf from memory that may hold anything. Never reads past the end, never allocates.
 *
 *     struct ut_pb_reader reader = ut_pb_reader_of(message);
 *     for (struct ut_pb_field field; ut_pb_next(&reader, &field);)
 *         ...
 *     if (reader.malformed)
 *         ...
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

enum ut_pb_wire {
    UT_PB_VARINT = 0,
    UT_PB_FIXED64 = 1,
    UT_PB_BYTES = 2,
    UT_PB_FIXED32 = 5,
};

struct ut_pb_reader {
    const uint8_t *at, *end;
    bool malformed;
};

/* Both `value` and `bytes` are always set, so a field of the wrong wire type reads as 0 or empty.
 */
struct ut_pb_field {
    uint32_t number;
    enum ut_pb_wire wire;
    uint64_t value;
    struct ut_text bytes; /* points into the message */
};

static inline struct ut_pb_reader ut_pb_reader_of(struct ut_text message)
{
    const uint8_t *start = (const uint8_t *)message.data;
    return (struct ut_pb_reader){start, message.size ? start + message.size : start, false};
}

/* Packs the low seven bits of each byte together. */
static inline uint64_t ut_pb_join_septets(uint64_t word)
{
    word = (word & 0x007f007f007f007fu) | (word & 0x7f007f007f007f00u) >> 1;
    word = (word & 0x00003fff00003fffu) | (word & 0x3fff00003fff0000u) >> 2;
    return (word & 0x000000000fffffffu) | (word & 0x0fffffff00000000u) >> 4;
}

/* False where the input ends inside the number, or it has more than ten bytes. */
static inline bool ut_pb_read_varint(struct ut_pb_reader *reader, uint64_t *value)
{
    if (UT_LIKELY(reader->at != reader->end && *reader->at < 0x80)) {
        *value = *reader->at++;
        return true;
    }
    if (reader->end - reader->at >= 8) {
        uint64_t word;
        memcpy(&word, reader->at, sizeof(word));
        word = le64toh(word);
        uint64_t last_bytes = ~word & 0x8080808080808080u;
        if (UT_LIKELY(last_bytes)) {
            reader->at += (unsigned)__builtin_ctzll(last_bytes) / 8 + 1;
            *value = ut_pb_join_septets(word & (last_bytes ^ (last_bytes - 1)));
            return true;
        }
    }
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && reader->at != reader->end; shift += 7) {
        uint8_t byte = *reader->at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    return false;
}

static inline bool ut_pb_read_fixed(struct ut_pb_reader *reader, size_t size, uint64_t *value)
{
    uint64_t little = 0;
    if ((size_t)(reader->end - reader->at) < size)
        return false;
    memcpy(&little, reader->at, size);
    reader->at += size;
    *value = le64toh(little);
    return true;
}

static inline bool ut_pb_read_bytes(struct ut_pb_reader *reader, struct ut_text *bytes)
{
    uint64_t size;
    if (!ut_pb_read_varint(reader, &size) || size > (size_t)(reader->end - reader->at))
        return false;
    *bytes = (struct ut_text){(const char *)reader->at, (size_t)size};
    reader->at += size;
    return true;
}

static inline __attribute__((always_inline)) bool ut_pb_read_field(struct ut_pb_reader *reader,
                                                                   struct ut_pb_field *field)
{
    uint64_t tag;
    if (!ut_pb_read_varint(reader, &tag) || tag < 8 || tag > UINT32_MAX)
        return false;
    *field = (struct ut_pb_field){.number = (uint32_t)tag >> 3, .wire = (enum ut_pb_wire)(tag & 7)};
    if (field->wire == UT_PB_VARINT)
        return ut_pb_read_varint(reader, &field->value);
    if (field->wire == UT_PB_BYTES)
        return ut_pb_read_bytes(reader, &field->bytes);
    if (field->wire == UT_PB_FIXED64)
        return ut_pb_read_fixed(reader, 8, &field->value);
    return field->wire == UT_PB_FIXED32 && ut_pb_read_fixed(reader, 4, &field->value);
}

/* False at the end of the message, and at the first fault, which also sets `malformed`. */
static inline __attribute__((always_inline)) bool ut_pb_next(struct ut_pb_reader *reader,
                                                             struct ut_pb_field *field)
{
    if (reader->at == reader->end)
        return false;
    if (UT_LIKELY(ut_pb_read_field(reader, field)))
        return true;
    reader->at = reader->end;
    reader->malformed = true;
    return false;
}

/* The last field with this number before any fault. Where there is none, all of it is zero. */
static inline struct ut_pb_field ut_pb_find(struct ut_text message, uint32_t number)
{
    struct ut_pb_field found = {0};
    struct ut_pb_reader reader = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&reader, &field);) {
        if (field.number == number)
            found = field;
    }
    return found;
}

/* Checks this level only, not the messages nested in it. */
static inline bool ut_pb_is_well_formed(struct ut_text message)
{
    struct ut_pb_reader reader = ut_pb_reader_of(message);
    for (struct ut_pb_field field; ut_pb_next(&reader, &field);)
        continue;
    return !reader.malformed;
}

static inline double ut_pb_double(const struct ut_pb_field *field)
{
    double value;
    memcpy(&value, &field->value, sizeof(value));
    return value;
}
