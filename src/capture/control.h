/* Lets the recorder steer this process while it runs: it records for a period only, and it switches
 * tracepoints. A thread does both, and exists only where UTRACE_RECORDER_PERIOD is set. */
#pragma once

#include "base/macros.h"

enum ut_recorder_phase {
    UT_BEFORE_PERIOD,
    UT_IN_PERIOD,
    UT_AFTER_PERIOD,
};

/* Call with the session's lock, once the process has joined the recorder. `changed` is called, with
 * that lock, whenever the phase changes. */
void ut_control_start(void (*changed)(void));

/* UT_IN_PERIOD for a recorder that takes everything. Thread safe. */
enum ut_recorder_phase ut_control_phase(void);

/* At exit, without the session's lock: ends the thread. */
void ut_control_stop(void);

/* In a forked child: forgets the parent's thread. */
void ut_control_after_fork(void);
