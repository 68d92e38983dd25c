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

/* The same for a call that began at `start_ns`, on the monotonic clock, and in which a driver may
 * block although it should not: lavapipe waits for the device before it reads any query. */
void ut_polling_note_timed(const char *command, uint64_t object, bool is_finished,
                           uint64_t start_ns);

/* Call when the thread submits, presents or blocks: it has stopped polling. */
void ut_polling_stop(void);
