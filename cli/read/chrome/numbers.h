/* Converts the numbers of Chrome's JSON format, which may also be written as strings. */
#pragma once

#include <stdint.h>

#include "model/arg.h"

/* Times lie within this many nanoseconds of 0: some 146 years. */
#define UT_CHROME_MAX_NS (INT64_C(1) << 62)

/* Each of these is false unless all of `text` is such a number. */

bool ut_chrome_integer(struct ut_text text, int64_t *number);
bool ut_chrome_real(struct ut_text text, double *number);

/* `text` is in microseconds. Times since 1970 keep every digit, which a double would not. */
bool ut_chrome_time_ns(struct ut_text text, int64_t *time_ns);

/* Gives an argument whose text is a JSON number its type and its number. */
void ut_chrome_type_number(struct ut_arg *arg);
