/* The command line of `utrace record`, most of which `utrace top` shares. */
#pragma once

#include <getopt.h>
#include <stdint.h>

#include "record/environment.h"

struct ut_record_arguments {
    const char *output;
    struct ut_record_environment environment;
    uint64_t last_ns, slow_frame_ns; /* 0 where not given */
    uint64_t delay_ns, duration_ns;  /* the same */
    char **program;                  /* NULL where there is nothing to run */
};

enum {
    UT_FIRST_OWN_OPTION = 512,
    UT_MAX_OWN_OPTIONS = 4,
};

/* What a command that runs a program has beside the shared options. */
struct ut_run_command {
    struct option options[UT_MAX_OWN_OPTIONS]; /* with values from UT_FIRST_OWN_OPTION on */
    /* False after a usage error. */
    bool (*take_option)(int option, struct ut_record_arguments *arguments);
    void (*print_help)(void);
};

/* The lines of `--help` for the shared options that say what is traced, and when. */
extern const char ut_tracing_options_help[];

/* Borrows from `argv`. Where it leaves `program` NULL, it has printed help or a message, and
 * returns the exit status. */
int ut_read_run_arguments(int argc, char **argv, const struct ut_run_command *command,
                          struct ut_record_arguments *arguments);

/* The same, for `utrace record`. */
int ut_record_read_arguments(int argc, char **argv, struct ut_record_arguments *arguments);
