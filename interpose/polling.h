/* Recognises a thread that waits for the GPU by asking again and again whether it has finished.
 *
 * A run of failed polls, between which the thread only spins or sleeps, becomes one slice on a
 * track beside the thread's. It is written when the run is over. A thread that does real work
 * between its polls is not waiting, and records nothing. Each call concerns the calling thread, and
 * keeps errno.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call after each poll. `command` is a string literal, and names the slice. */
void ut_polling_note(const char *command, uint64_t object, bool is_finished);

/* Call when the thread submits, presents or blocks: it has stopped polling. */
void ut_polling_stop(void);
