/* The report as JSON; docs/report-json.md lists its keys. */
#pragma once

#include "analysis/analysis.h"
#include "report/json_writer.h"

/* The members that say which trace this is and how whole it is. */
void ut_json_trace_members(struct ut_json *json, const struct ut_analysis *analysis);

/* Those and all the others, with at most `top` ranges, hotspots and rows of each tree. */
void ut_json_report_members(struct ut_json *json, const struct ut_analysis *analysis, size_t top);
