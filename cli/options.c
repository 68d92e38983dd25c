#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "commands.h"
#include "read/read.h"

static char invocation[32] = "utrace";

void ut_options_begin(const char *command)
{
    snprintf(invocation, sizeof(invocation), command ? "utrace %s" : "utrace", command);
    optind = 0;
}

static void point_to_help(void)
{
    fprintf(stderr, "Try '%s --help'.\n", invocation);
}

int ut_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
    argv[0] = invocation; /* getopt_long() starts its messages with it */
    int option = getopt_long(argc, argv, letters, options, NULL);
    if (option == '?')
        point_to_help();
    return option;
}

int ut_usage_error(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    ut_log("%s", message);
    point_to_help();
    return UT_EXIT_USAGE;
}

bool ut_option_integer(const char *option, const char *text, uint64_t min, uint64_t max,
                       uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (isdigit((unsigned char)text[0]) && !*end && !errno && *value >= min && *value <= max)
        return true;
    ut_usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, min,
                   max, text);
    return false;
}

bool ut_option_real(const char *option, const char *text, double min, double max, double *value)
{
    char *end;
    *value = strtod(text, &end);
    if (end != text && !*end && *value >= min && *value <= max)
        return true;
    ut_usage_error("%s takes a number from %g to %g, not '%s'", option, min, max, text);
    return false;
}

bool ut_output_spares_trace(const char *output, const char *trace)
{
    struct stat to, from;
    if (strcmp(output, "-") == 0 || stat(output, &to) != 0 || !S_ISREG(to.st_mode))
        return true;
    int failed = strcmp(trace, "-") == 0 ? fstat(STDIN_FILENO, &from) : stat(trace, &from);
    if (failed || to.st_dev != from.st_dev || to.st_ino != from.st_ino)
        return true;
    ut_log("%s is the trace itself; choose another name for the output", output);
    return false;
}

static bool may_replace(const char *output, const char *option, enum ut_file_kind own_kind)
{
    const enum ut_file_kind kind =
        strcmp(output, "-") == 0 ? UT_FILE_OTHER : ut_file_kind_of(output);
    if (kind == UT_FILE_OTHER || kind == own_kind)
        return true;
    ut_log("%s is a %s, and is left as it is; %s takes the name of the file to write", output,
           kind == UT_FILE_PROGRAM ? "program"
           : own_kind              ? "trace of another format"
                                   : "trace",
           option);
    return false;
}

bool ut_may_write_page(const char *output)
{
    return may_replace(output, "--html", UT_FILE_OTHER);
}

bool ut_may_write_trace(const char *output)
{
    return may_replace(output, "-o", UT_FILE_PERFETTO);
}
