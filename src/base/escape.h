/* Escapes users' text for each kind of output. Each function appends to `out`, which `text` must
 * not point into. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"
#include "base/text.h"

/* Whether it is printable ASCII without a quote, comma or backslash, which every output keeps. */
bool ut_text_is_plain(struct ut_text text);

bool ut_utf8_is_valid(struct ut_text text);

/* The text, with U+FFFD for each byte that is not part of valid UTF-8. */
void ut_utf8_repair(struct ut_bytes *out, struct ut_text text);

/* The inside of a JSON string, without the quotes around it. Repairs UTF-8. */
void ut_escape_json(struct ut_bytes *out, struct ut_text text);

/* One line that is safe on a terminal: \n, \r and \t, and \xHH for each byte of other control
 * characters and of invalid UTF-8. Quotes and backslashes stay as they are. */
void ut_escape_terminal(struct ut_bytes *out, struct ut_text text);

/* Whether a CSV cell with this text needs quotes: it holds a comma, a quote or a line break. */
bool ut_csv_needs_quotes(struct ut_text text);

/* The inside of a CSV cell: quotes are doubled and line breaks kept. The rest is as on a terminal.
 */
void ut_escape_csv(struct ut_bytes *out, struct ut_text text);
