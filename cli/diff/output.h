/* The options that `diff` and `compare` share, and the output that they ask for. */
#pragma once

#include "diff/page.h"
#include "report/request.h"

struct ut_diff_request {
    struct ut_request common;
    double threshold;      /* in percent; infinite where there is no gate */
    const char *html_path; /* may be NULL */
    bool markdown;
};

#define UT_DIFF_REQUEST_DEFAULTS \
    ((struct ut_diff_request){.common.analysis = UT_ANALYSIS_DEFAULTS, .threshold = INFINITY})

/* Rows for a table of long options, and their lines of the help. */
/* clang-format off */
#define UT_DIFF_OPTIONS \
    UT_REQUEST_OPTIONS, \
    {"fail-above", required_argument, NULL, 'F'}, \
    {"html", required_argument, NULL, 'H'}, \
    {"markdown", no_argument, NULL, 'M'}

#define UT_DIFF_OPTIONS_HELP \
    "      --fail-above PERCENT  Exit with 1 if anything is slower, beyond noise, by more than\n" \
    "                            this, or if a trace is cut, lossy or empty\n" \
    "      --json                Print JSON, with every row unless --top is given\n" \
    "      --markdown            Print a table for a pull request\n" \
    "      --html FILE           Also write one self-contained page; - is standard output\n" \
    "      --frames A:B          Only frames A to B of each run; either may be left out\n" \
    "      --time A:B            Only seconds A to B of each run; either may be left out\n" \
    "      --frame-on NAME       End a frame with each range, label or scope of this name\n" \
    "      --by ARG,...          Split ranges by the values of these arguments\n" \
    "      --top N               Show N hotspots under each heading\n"
/* clang-format on */

/* Takes one of those from ut_next_option(), as ut_request_take_option() does. False after a usage
 * error. */
bool ut_diff_take_option(struct ut_diff_request *request, int option);

/* Prints the comparison and writes its page, for which `details` is as in
 * ut_write_comparison_page(). Returns the exit status. */
int ut_diff_output(const struct ut_diff_request *request, const struct ut_comparison *comparison,
                   struct ut_page_detail *const details[2]);
