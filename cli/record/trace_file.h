/* Follows the file that is being recorded to, which others may delete or move meanwhile: a build's
 * clean step, for instance. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct ut_trace_file {
    char path[PATH_MAX];
    int fd; /* for reading; -1 where it is no regular file, or cannot be read */
};

/* Call it right after the output has been opened. */
void ut_trace_file_follow(struct ut_trace_file *file, const char *path);

/* Call it once the output is closed. Writes a deleted file again, and changes `path` to where a
 * moved one is; it says so in both cases. False, after a message, where the trace is lost. */
bool ut_trace_file_recover(struct ut_trace_file *file);

void ut_trace_file_close(struct ut_trace_file *file);
