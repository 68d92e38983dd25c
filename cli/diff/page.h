/* A comparison as one HTML page that needs nothing else. Its source is in page/. */
#pragma once

#include "diff/comparison.h"
#include "report/page_detail.h"

/* The page shows one run of each side. `details` has what was gathered from a side's only run, or
 * NULL for a side with several: the most typical of those is read again. "-" is standard output.
 * False, after a message, on failure. */
bool ut_write_comparison_page(const struct ut_comparison *comparison,
                              struct ut_page_detail *const details[2], size_t top,
                              const char *path);
