/* The part of a report that is about GPU memory and the program's own counters. The text is empty
 * where the trace has neither. */
#pragma once

#include "report/json_writer.h"
#include "report/tables.h"

void ut_print_counters(const struct ut_text_report *report);

/* The members "gpu_memory" and "counters". */
void ut_json_counters(struct ut_json *json, const struct ut_analysis *analysis, size_t top);

/* For the page's graphs: "heap_trends" and "counter_trends", in the order of those lists. */
void ut_json_trends(struct ut_json *json, const struct ut_analysis *analysis, size_t top);
