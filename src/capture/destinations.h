/* Where this process's events go: the recorder, a file, sysprof and the daemon's recordings. The
 * caller holds the session's lock. A result is 0, or a negative errno after a message. */
#pragma once

#include <stdbool.h>

#include "model/sink.h"

/* At load, without the lock: remembers the state of the file that UTRACE_PFTRACE names. */
void ut_destinations_fingerprint_file(void);

/* Opens what the environment asks for; in a forked child, what its parent had. Keeps `host`. */
void ut_destinations_open(const struct ut_sink_host *host);

bool ut_destinations_have_recorder(void);

/* The union of the domains that the destinations want now. */
unsigned ut_destinations_domains(void);

/* Creates the buffer in private memory, unless it exists already. */
int ut_destinations_ensure_buffer(void);

/* As u_trace_capture_start() and u_trace_capture_stop(). */
int ut_destinations_start_file(const char *pattern);
int ut_destinations_stop_file(void);

/* As u_trace_capture_connect(). Keeps `host`. */
void ut_destinations_connect(const struct ut_sink_host *host);

/* Adds a sink that its owner detaches from the drain and closes. */
int ut_destinations_attach(struct ut_sink *sink, unsigned domains);

/* At exit: writes the remaining events, closes the file and sysprof, and refuses new destinations
 * from then on. The recorder goes on reading. */
void ut_destinations_close(void);
bool ut_destinations_are_closed(void);

/* In a forked child, without the lock: drops the parent's destinations, and writes nothing to
 * them. */
void ut_destinations_after_fork(void);
