/* How a number is printed: one printf conversion, perhaps after "0x". It is four plain bytes, so it
 * travels with a value wherever that goes. Zeroed means decimal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <utrace/args.h>

#include "base/bytes.h"
#include "base/format.h"

union ut_number {
    uint64_t uint; /* also a bool, as 0 or 1 */
    int64_t sint;
    double real;
};

struct ut_notation {
    char conversion;
    uint8_t flags; /* enum ut_format_flag, and UT_NOTATION_0X */
    uint8_t width;
    int8_t precision; /* negative for none */
};

#define UT_NOTATION_0X 0x80
#define UT_NOTATION_HEX ((struct ut_notation){'x', UT_NOTATION_0X, 0, -1})

/* The type of what `format` prints. That is text, and `notation` is left alone, unless the format
 * prints one number and nothing else. */
enum u_trace_value_type ut_notation_of_format(const struct ut_format *format,
                                              struct ut_notation *notation);

/* Appends a format that ut_notation_of_format() turns into this notation; nothing for decimal. */
void ut_notation_append_format(struct ut_bytes *out, struct ut_notation notation);

/* Appends the number. Safe on any notation: one that does not suit `type` prints as decimal. */
void ut_notation_print(struct ut_bytes *out, struct ut_notation notation,
                       enum u_trace_value_type type, union ut_number number);

/* Reads what ut_notation_print() wrote. False where `text` is no such number. */
bool ut_notation_scan(struct ut_text text, struct ut_notation notation,
                      enum u_trace_value_type type, union ut_number *number);
