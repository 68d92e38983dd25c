/* The interposers' toggles, as `--tracepoints` knows them. */
#pragma once

#include <stdbool.h>

/* Prints them on standard output. */
void ut_tracepoints_list(void);

/* False, after a usage error, for a list with a word that is no toggle. */
bool ut_tracepoints_check(const char *list);

/* Sets each interposer's variable to the words of `list` that it knows. False without memory. */
bool ut_tracepoints_pass(const char *list);
