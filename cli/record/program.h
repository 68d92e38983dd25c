/* The recorded program, and every process that it leaves behind. There is one; main thread only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct ut_program {
    const char *name;
    pid_t pid;     /* 0 once it has ended */
    int status;    /* as wait() gives it */
    int signal_fd; /* readable when ut_program_update() has work */
    /* For each standard stream, the descriptor that the program gets instead; 0 leaves it ours. */
    int streams[3];
    bool has_children;
    bool was_stopped; /* by ut_program_stop() */
    bool keeps_usr1;  /* SIGUSR1 is for the recorder, and is not passed on */
    bool got_usr1;    /* the caller clears it */
    int stop_signal;  /* the last one that asked us to end, or 0 */
    uint64_t ended_ns, give_up_ns;
    bool reported_waiting;
};

/* Set `keeps_usr1` and `streams` first. False, after a message, where it cannot be run. */
bool ut_program_start(struct ut_program *program, char **argv);

/* Passes signals on and reaps children. Never waits. */
void ut_program_update(struct ut_program *program);

/* Asks the program to end, with SIGTERM. If it dies of that, its exit status counts as 0. */
void ut_program_stop(struct ut_program *program);

/* Whether we were told to stop, and the processes that the program left behind have had their time
 * to exit. */
bool ut_program_wait_has_timed_out(const struct ut_program *program);

/* Gives signals their usual effect back, says so if one killed the program, and returns its exit
 * status as a shell would. */
int ut_program_finish(struct ut_program *program);
