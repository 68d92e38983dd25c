/* The part of a report that says why work is slow: pipeline statistics, shaders' registers and
 * spills, and the rates of transfers. The text is empty where the trace has none. */
#pragma once

#include "report/json_writer.h"
#include "report/tables.h"

void ut_print_statistics(const struct ut_text_report *report);

/* The members "statistics", "transfers" and "shader_statistics". */
void ut_json_statistics(struct ut_json *json, const struct ut_analysis *analysis, size_t top);
