/* The names of trace files. A call that takes bytes appends to them, and leaves them terminated. */
#pragma once

#include <limits.h>

#include "base/bytes.h"

/* `pattern`, with the process id for %p, `instance` for %i and % for %%. */
void ut_file_name_expand(struct ut_bytes *name, const char *pattern, unsigned instance);

/* Puts `folder`, which may be empty, before a relative `name`, so that it means the same file after
 * a chdir(). In a pattern, the folder's % are doubled. False where the result is too long. */
bool ut_file_name_in_folder(char result[PATH_MAX], const char *folder, const char *name,
                            bool is_pattern);

/* `path`, with a number before its extensions: trace.pftrace.gz becomes trace.7.pftrace.gz. */
void ut_file_name_number(struct ut_bytes *name, const char *path, unsigned number);

/* Whether `path` ends in .gz. */
bool ut_file_name_is_gzip(const char *path);
