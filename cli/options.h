/* What the subcommands share for reading their arguments. Main thread only. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

#define UT_OPTIONS_END (-1)

/* Restarts getopt_long() for `command`, which usage errors then name; NULL is utrace itself. */
void ut_options_begin(const char *command);

/* getopt_long(), with optarg and optind as usual. For a wrong option it says why and returns '?':
 * the caller just returns UT_EXIT_USAGE. */
int ut_next_option(int argc, char **argv, const char *letters, const struct option *options);

/* Says what is wrong and where the help is. Returns UT_EXIT_USAGE. */
int ut_usage_error(const char *format, ...) UT_PRINTF(1, 2);

/* Parse `text`, the value of `option` ("--top"), as a decimal number from `min` to `max`. False,
 * after a usage error, for anything else. */
bool ut_option_integer(const char *option, const char *text, uint64_t min, uint64_t max,
                       uint64_t *value);
bool ut_option_real(const char *option, const char *text, double min, double max, double *value);

/* False, after a message, where writing `output` would destroy `trace`. Either may be "-". */
bool ut_output_spares_trace(const char *output, const char *trace);

/* An option that is taken for a flag makes the next word the output, which would destroy that file.
 * So a page replaces no trace, a trace replaces none of another format, and neither replaces a
 * program. These return false after a message. `output` may be "-". */
bool ut_may_write_page(const char *output);
bool ut_may_write_trace(const char *output);
