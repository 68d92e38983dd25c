/* Turns stored enumerations and masks into text, when their range retires. Thread safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that it lasts for the expression that prints it. Longer text is cut. */
struct ut_value_text {
    char text[1024];
};

/* Returns the name of one value of an enumeration or one bit of a mask, or NULL. */
typedef const char *(*ut_name_of_value)(uint64_t value);

/* The value's name, or else its number. */
struct ut_value_text ut_enum_text(uint32_t value, ut_name_of_value name_of);

/* "A+B", or "NONE" for an empty list. */
struct ut_value_text ut_enum_list_text(const uint32_t *values, uint32_t count,
                                       ut_name_of_value name_of);

/* "A|B", with bits that have no name in hexadecimal, or "NONE". */
struct ut_value_text ut_mask_text(uint64_t mask, ut_name_of_value name_of);

/* An indirect argument: its number, or "?" if it was not captured. */
struct ut_value_text ut_indirect_text(int64_t value, bool captured);
