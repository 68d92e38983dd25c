/* The options of `report` and `diff` that say what to analyse. Each returns false after a usage
 * error. */
#pragma once

#include "analysis/analysis.h"

/* "A:B", "A:", ":B" or "A". Changes `text`. */
bool ut_option_frames(char *text, struct ut_analysis_options *options);

/* "ARG,...", which adds to the earlier ones. `text` must outlive `options`. */
bool ut_option_by(const char *text, struct ut_analysis_options *options);
