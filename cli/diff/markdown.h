/* A comparison as GitHub's Markdown, for a pull request. */
#pragma once

#include <stdio.h>

#include "diff/comparison.h"

/* Shows `top` hotspots for each outcome; with 0, a few. */
void ut_print_comparison_markdown(const struct ut_comparison *comparison, size_t top, FILE *out);
