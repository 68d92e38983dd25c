/* Mesa's three print formats. */
#pragma once

enum ut_print_format {
    UT_PRINT_TEXT,
    UT_PRINT_CSV,
    UT_PRINT_JSON,
};
