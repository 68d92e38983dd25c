/* Records shell commands, one after another, through `utrace record`. Main thread only. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "analysis/memory.h"

/* Set `tracepoints` and `keep_folder`, either of which may be NULL; zero the rest. */
struct ut_recorder {
    const char *tracepoints;
    const char *keep_folder; /* traces go here and stay, rather than into a temporary folder */
    struct ut_bytes folder;  /* the temporary one */
};

/* Makes the folders, and catches the signals that ask to stop. False, after a message, on failure.
 */
bool ut_recorder_init(struct ut_recorder *recorder);

/* Runs the command with no input and its output hidden, and appends to `path` where its trace is.
 * False where it fails or records nothing, after a message with its output, or on a signal. */
bool ut_recorder_run(struct ut_recorder *recorder, const char *command, const char *trace_name,
                     struct ut_bytes *path);

/* Removes the temporary folder. If a signal asked to stop, it now ends the process. */
void ut_recorder_fini(struct ut_recorder *recorder);
