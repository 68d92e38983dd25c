/* Mesa prints values into its JSON as they are, with their quotes, backslashes and line breaks. */
#pragma once

#include "base/bytes.h"

/* How the one line that holds values starts and ends. */
#define UT_PARAMS_START UT_TEXT("\"params\": {\"")
#define UT_PARAMS_END UT_TEXT("\"}")

/* Whether a JSON parser accepts the object on a line that starts with UT_PARAMS_START. */
bool ut_params_are_valid(struct ut_text line);

/* Appends a line that has the start and the end above to `out`, with its values escaped. */
void ut_params_repair(struct ut_bytes *out, struct ut_text line);
