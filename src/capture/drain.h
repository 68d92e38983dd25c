/* The drain inside the program: a thread that reads the buffer and writes its events to the sinks
 * of this process. Callers hold the session's lock, and may have to wait until the thread has
 * finished one pass over the buffer. If the thread could not be started, these calls still
 * drain. */
#pragma once

#include "model/sink.h"

/* The buffer must exist. Borrows `sink`, which gets only later events. 0, or a negative errno after
 * a message. */
int ut_drain_attach(struct ut_sink *sink, unsigned domains);

/* Drains the buffer, then removes the sink. The caller closes it. */
void ut_drain_detach(struct ut_sink *sink);

/* Drains, and flushes every sink. 0, or the first failure as a negative errno. */
int ut_drain_flush(void);

/* All the domains that attached sinks asked for. */
unsigned ut_drain_domains(void);

/* Stops the thread. It is never started again. */
void ut_drain_stop_thread(void);

/* In a forked child: forgets the thread and the sinks, without touching them. */
void ut_drain_after_fork(void);
