#include "report/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/escape.h"
#include "report/shorten.h"

#define MAX_LABEL_SIZE 120

struct ut_terminal ut_terminal_of(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
    if (!isatty(fileno(out)) || (no_colour && *no_colour) || (kind && strcmp(kind, "dumb") == 0))
        return (struct ut_terminal){out, "", "", "", "", "", ""};
    return (struct ut_terminal){out,        "\033[1m",  "\033[2m", "\033[31m",
                                "\033[32m", "\033[33m", "\033[0m"};
}

struct ut_short_text ut_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    double value = ns;
    for (; fabs(value) >= 999.5 && unit + 1 < UT_COUNT(units); unit++)
        value /= 1000;
    int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct ut_short_text result;
    snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct ut_short_text ut_size(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KB", "MB", "GB", "TB"};
    size_t unit = 0;
    double value = (double)bytes;
    for (; value >= 999.5 && unit + 1 < UT_COUNT(units); unit++)
        value /= 1024;
    struct ut_short_text result;
    snprintf(result.text, sizeof(result.text), "%.3g %s", value, units[unit]);
    return result;
}

struct ut_short_text ut_quantity(double value)
{
    static const char units[] = "MGT";
    struct ut_short_text result;
    const double size = fabs(value);
    if (size >= 999999.5 && size < 999.5e12) {
        size_t unit = 0;
        for (value /= 1e6; fabs(value) >= 999.5; unit++)
            value /= 1000;
        snprintf(result.text, sizeof(result.text), "%.3g %c", value, units[unit]);
    } else if (size >= 1000 && size < 999999.5) {
        snprintf(result.text, sizeof(result.text), "%.0f", value);
    } else {
        snprintf(result.text, sizeof(result.text), "%.*g", size >= 1 && size < 1000 ? 4 : 3, value);
    }
    return result;
}

struct ut_short_text ut_counted(uint64_t count, const char *noun)
{
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    struct ut_short_text result;
    snprintf(result.text, sizeof(result.text), "%" PRIu64 " %s%s", count, noun,
             count == 1 ? "" : plural);
    return result;
}

void ut_print_text(const struct ut_terminal *terminal, struct ut_text text, size_t limit)
{
    struct ut_bytes safe = {0};
    ut_append_shortened(&safe, text, limit, ut_escape_terminal);
    if (safe.size)
        fwrite(safe.data, 1, safe.size, terminal->out);
    ut_bytes_fini(&safe);
}

void ut_print_label(const struct ut_terminal *terminal, const struct ut_analysis *analysis,
                    uint32_t label)
{
    struct ut_bytes text = {0};
    ut_label_append(&analysis->labels, label, &text);
    ut_print_text(terminal, text.size ? ut_bytes_text(&text) : UT_TEXT("(no name)"),
                  MAX_LABEL_SIZE);
    ut_bytes_fini(&text);
}

void ut_print_losses(const struct ut_terminal *terminal, const struct ut_analysis *analysis)
{
    const uint64_t missing = analysis->missing_processes;
    bool whole = !analysis->dropped && !analysis->unmatched && !analysis->truncated && !missing;
    fprintf(terminal->out, "%s%" PRIu64 " dropped, %" PRIu64 " unmatched",
            whole ? terminal->dim : terminal->warning, analysis->dropped, analysis->unmatched);
    if (missing)
        fprintf(terminal->out, "; %s could not be recorded", ut_counted(missing, "process").text);
    fprintf(terminal->out, "%s.%s\n", analysis->truncated ? "; the file is truncated" : "",
            terminal->plain);
}
