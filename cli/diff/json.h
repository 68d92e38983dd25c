/* A comparison as JSON; docs/comparing-json.md lists its keys. */
#pragma once

#include "diff/comparison.h"
#include "report/json_writer.h"

/* Writes `top` hotspots and ranges for each outcome; with 0, all. `for_page` adds what the page
 * draws and prints. */
void ut_json_comparison_members(struct ut_json *json, const struct ut_comparison *comparison,
                                size_t top, bool for_page);
