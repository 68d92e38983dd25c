/* The options that `report` and `diff` share: what to analyse, and how much of it to show. */
#pragma once

#include "analysis/analysis.h"

struct ut_request {
    struct ut_analysis_options analysis;
    uint64_t top; /* 0 where it is not given */
    bool json;
};

enum {
    UT_OPTION_FRAME_ON = 0x1000,
    UT_OPTION_TIME,
};

/* Rows for a table of long options. */
/* clang-format off */
#define UT_REQUEST_OPTIONS \
    {"json", no_argument, NULL, 'j'}, \
    {"frames", required_argument, NULL, 'f'}, \
    {"frame-on", required_argument, NULL, UT_OPTION_FRAME_ON}, \
    {"time", required_argument, NULL, UT_OPTION_TIME}, \
    {"by", required_argument, NULL, 'b'}, \
    {"top", required_argument, NULL, 't'}
/* clang-format on */

/* Takes one of those from ut_next_option(). It may change `optarg`, and keeps pointers into it.
 * False after a usage error. */
bool ut_request_take_option(struct ut_request *request, int option);
