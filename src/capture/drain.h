/* The drain inside the program: a thread that reads the buffer for the sinks that live here. One
 * caller at a time, who may have to wait for a pass to end. Without a thread it still drains in
 * these calls. */
#pragma once

#include "model/sink.h"

/* The buffer must exist. Borrows `sink`, which gets only later events. 0, or a negative errno after
 * a message. */
int ut_drain_attach(struct ut_sink *sink, unsigned domains);

/* Drains, then forgets the sink. */
void ut_drain_detach(struct ut_sink *sink);

/* Drains, and flushes every sink. 0, or the first failure as a negative errno. */
int ut_drain_flush(void);

/* All the domains that attached sinks asked for. */
unsigned ut_drain_domains(void);

/* Ends the thread for good. */
void ut_drain_stop_thread(void);

/* In a forked child: forgets the thread and the sinks, without touching them. */
void ut_drain_forget(void);
