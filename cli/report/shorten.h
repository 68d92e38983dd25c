/* Keeps long labels from swamping a report. */
#pragma once

#include "base/bytes.h"

/* Appends `text` through `escape`. Past `limit` bytes, "..." replaces its middle: both a label's
 * start and its end tell it from others. */
void ut_append_shortened(struct ut_bytes *out, struct ut_text text, size_t limit,
                         void (*escape)(struct ut_bytes *out, struct ut_text text));

/* Leaves out the outer parts of a title such as "a > b > c" until it fits into a row of a table, or
 * has two left. */
struct ut_text ut_inner_parts(struct ut_text title);
