/* Turns stored arguments into text, when their range retires. Thread safe. */
#pragma once

#include <stdbool.h>

#include "arguments.h"
#include "layer_api.h"

/* Returned by value, so that it lasts for the expression that prints it. */
struct ut_layer_shown {
    char text[1024];
};

typedef const char *(*ut_layer_namer)(uint64_t value);

/* Its name, or else its number. */
struct ut_layer_shown ut_layer_show_enum(uint32_t value, ut_layer_namer name_of);

/* "A|B", with bits that have no name in hexadecimal, or "NONE". */
struct ut_layer_shown ut_layer_show_mask(uint64_t mask, ut_layer_namer name_of);

/* "A+B", or "NONE". */
struct ut_layer_shown ut_layer_show_formats(const struct ut_layer_formats *formats);

/* An indirect argument: its number, or "?" where it was not captured. */
struct ut_layer_shown ut_layer_show_word(int64_t value, bool captured);
