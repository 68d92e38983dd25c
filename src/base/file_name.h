/* The names of trace files. Each call appends to `name`, and leaves it NUL-terminated. */
#pragma once

#include "base/bytes.h"

/* `pattern`, with the process id for %p and `instance` for %i. */
void ut_file_name_expand(struct ut_bytes *name, const char *pattern, unsigned instance);

/* `path`, with a number before its extensions: trace.pftrace.gz becomes trace.7.pftrace.gz. */
void ut_file_name_number(struct ut_bytes *name, const char *path, unsigned number);

/* Whether `path` ends in .gz. */
bool ut_file_name_is_gzip(const char *path);
