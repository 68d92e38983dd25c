/* The part of a report that says why passes and dispatches are slow: their pipeline statistics, and
 * their shaders' registers and spills. The text is empty where the trace has none. */
#pragma once

#include "report/json_writer.h"
#include "report/tables.h"

void ut_print_statistics(const struct ut_text_report *report);

/* The members "statistics" and "shader_statistics". */
void ut_json_statistics(struct ut_json *json, const struct ut_analysis *analysis, size_t top);
