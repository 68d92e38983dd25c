/* The text of `utrace report`, for other commands. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Reads the trace at `path` and prints its report to `out`, in colour where that is a terminal.
 * False, after a message, where the trace cannot be read. */
bool ut_print_summary(const char *path, FILE *out);
