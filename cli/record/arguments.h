/* The command line of `utrace record`. */
#pragma once

#include <stdint.h>

#include "record/environment.h"

struct ut_record_arguments {
    const char *output;
    struct ut_record_environment environment;
    uint64_t last_ns, slow_frame_ns; /* 0 where not given */
    char **program;                  /* NULL where there is nothing to run */
};

/* Borrows from `argv`. Where it leaves `program` NULL, it has printed help or a message, and
 * returns the exit status. */
int ut_record_read_arguments(int argc, char **argv, struct ut_record_arguments *arguments);
