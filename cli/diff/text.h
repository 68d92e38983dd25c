/* A comparison as text for a terminal. */
#pragma once

#include <stdio.h>

#include "diff/comparison.h"

/* Shows `top` hotspots for each outcome; with 0, a few. */
void ut_print_comparison(const struct ut_comparison *comparison, size_t top, FILE *out);

/* Says why the gate fails, as messages. */
void ut_print_failures(const struct ut_comparison *comparison, FILE *out);
