/* The command line of `utrace top`. */
#pragma once

#include "base/text.h"
#include "record/arguments.h"

struct ut_top_arguments {
    struct ut_record_arguments run; /* its `last_ns` is the length of the window */
    uint64_t interval_ns;
    struct ut_text frame_on; /* may be empty */
    bool json;
};

/* A line for each key, for `--help` and for the screen. */
extern const char ut_top_key_help[];

/* As ut_record_read_arguments(). */
int ut_top_read_arguments(int argc, char **argv, struct ut_top_arguments *arguments);
