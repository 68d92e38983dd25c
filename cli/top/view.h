/* What the screen shows, and where the user is in it. The keys change it and the pages draw it. */
#pragma once

#include "top/live.h"
#include "top/program_output.h"
#include "top/switches.h"

enum ut_page {
    UT_PAGE_OVERVIEW,
    UT_PAGE_ROW,
    UT_PAGE_HITCHES,
    UT_PAGE_TRACEPOINTS,
    UT_PAGE_OUTPUT,
    UT_PAGE_NOTES,
    UT_PAGE_REPORT,
    UT_PAGE_KEYS,
};

enum ut_order {
    UT_BY_TIME,
    UT_BY_CALLS,
    UT_BY_NAME,
    UT_BY_CHANGE, /* only with a baseline */
};

struct ut_view {
    struct ut_live *live;
    struct ut_top_switches *switches;
    struct ut_program_output *output;

    enum ut_page page;
    enum ut_order order;
    /* The selection stays with its hotspot when the rows move. Until the user has chosen one, it is
     * the first row. */
    bool has_selection;
    uint64_t selected_key;
    int position; /* on the other pages: the cursor, or how far they are scrolled */

    struct ut_bytes message; /* the last one of our own */
    uint64_t message_until_ns;
};
