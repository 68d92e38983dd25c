/* A file that takes its final name only once it is complete. One at a time, on the main thread. */
#pragma once

#include <stdbool.h>

/* Returns the name to write to: a new file beside `path`, which a fatal signal removes, or `path`
 * itself for a pipe or a device. NULL after a message. */
const char *ut_replacement_begin(const char *path);

/* Gives the file its final name. False after a message. */
bool ut_replacement_commit(void);

void ut_replacement_discard(void);
