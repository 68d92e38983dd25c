/* The report as one HTML page that needs nothing else. Its source is in page/. */
#pragma once

#include "analysis/analysis.h"

/* "-" is standard output. With a `top` of 0 it holds as many ranges as keep it small. False, after
 * a message, on failure. */
bool ut_write_page(const struct ut_analysis *analysis, size_t top, const char *path);
