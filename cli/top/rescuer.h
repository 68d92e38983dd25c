/* A process that waits for `top` to die without warning, as by SIGKILL or a crash. It then restores
 * the terminal, and prints the program's output in top's place. Main thread only. */
#pragma once

#include <sys/types.h>
#include <termios.h>

#include "top/program_output.h"

/* How to take a terminal back from ncurses. */
struct ut_terminal_state {
    struct termios original, in_use;
    struct ut_text leave; /* the escape sequences */
};

struct ut_rescuer {
    pid_t pid; /* 0 where there is none; top works without one */
    int pipe_fd;
};

/* The process has its own copy of both arguments. wait() for any child does not see it. */
struct ut_rescuer ut_rescuer_start(const struct ut_terminal_state *terminal,
                                   struct ut_program_output *output);

/* Ends it, and waits until it has gone. May be repeated. */
void ut_rescuer_stop(struct ut_rescuer *rescuer);
