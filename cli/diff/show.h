/* A comparison, as text and as JSON. */
#pragma once

#include <stdio.h>

#include "diff/comparison.h"

/* Shows `top` paths for each outcome; with 0, a few. */
void ut_print_comparison(const struct ut_comparison *comparison, size_t top, FILE *out);

/* Names the changes that fail the gate. */
void ut_print_failures(const struct ut_comparison *comparison, FILE *out);

/* With `top` paths for each outcome; with 0, all. */
void ut_print_comparison_json(const struct ut_comparison *comparison, size_t top, FILE *out);
