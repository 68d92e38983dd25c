/* Reads a trace of any known format as a stream of events. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/sink.h"

struct ut_read_options {
    bool wants_args; /* without it, a reader may leave out all arguments but a hang's */
    /* Where set, GPU ranges have at least the arguments whose names it accepts, perhaps as text. In
     * Mesa's print formats, which are slow to take apart, only passes and dispatches do. */
    bool (*wants_arg)(struct ut_text name);
    bool wants_flows; /* without it, the flow events of Chrome's JSON are left out */
    /* Called now and then, where set. `total` is 0 for a pipe. */
    void (*progress)(uint64_t done, uint64_t total);
};

struct ut_read_result {
    const char *format; /* a static string, for people: "Perfetto", "Mesa CSV" */
    bool truncated;
    bool damaged; /* some of it was skipped as unreadable */
};

enum ut_file_kind {
    UT_FILE_OTHER, /* also what is missing, unreadable or no regular file */
    UT_FILE_PERFETTO,
    UT_FILE_TEXT_TRACE,
    UT_FILE_PROGRAM,
};

/* Judges a file by its start, without any message. */
enum ut_file_kind ut_file_kind_of(const char *path);

/* Writes the events of `path` ("-" is standard input) to `sink`, and leaves the sink open. False,
 * after a message with the cause and the place, for what cannot be read. */
bool ut_read_trace(const char *path, const struct ut_read_options *options, struct ut_sink *sink,
                   struct ut_read_result *result);
