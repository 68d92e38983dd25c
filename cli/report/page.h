/* The report as one HTML page that needs nothing else, and the parts that a comparison's page has
 * too. The source of the page is in page/. */
#pragma once

#include "report/json_writer.h"
#include "report/page_detail.h"

/* How many bytes of a page its frames and ranges may take. */
#define UT_PAGE_DETAIL_SIZE 3000000

/* `detail` has observed the analysis. "-" is standard output. With a `top` of 0 the tables hold as
 * many rows as keep the page small. False, after a message, on failure. */
bool ut_write_page(const struct ut_analysis *analysis, struct ut_page_detail *detail, size_t top,
                   const char *path);

/* Opens the file, writes `head`, and opens the JSON object of the page's data. False, after a
 * message, on failure. */
bool ut_page_begin(struct ut_json *json, const char *path, struct ut_text head);

/* The members that describe one run: the report's, and its packed frames and ranges. */
void ut_json_page_members(struct ut_json *json, const struct ut_analysis *analysis,
                          struct ut_page_detail *detail, size_t top, size_t detail_size);

/* Closes the object, writes `tail` and closes the file. False, after a message, on failure. */
bool ut_page_end(struct ut_json *json, const char *path, struct ut_text tail);
