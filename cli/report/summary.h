/* The report as text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct ut_analysis;

/* Shows `top` rows of each list; with 0, as many as fit a screen. */
void ut_print_report(const struct ut_analysis *analysis, size_t top, FILE *out);

/* Reads the trace at `path` and prints its report to `out`, in colour where that is a terminal.
 * False, after a message, where the trace cannot be read, or is cut or damaged. */
bool ut_print_summary(const char *path, FILE *out);
