/* The connection to Perfetto's daemon, `traced`. There is one for each copy of the library. */
#pragma once

#include "model/sink.h"

/* Starts a thread that connects, and attaches a sink to `host` for each recording. A later call
 * does nothing. Thread safe, and never waits for the daemon. 0, or a negative errno. */
int ut_producer_start(const struct ut_sink_host *host);

/* Adds the data source gpu.renderstages.SUFFIX, for this connection or any later one; it starts
 * none. Copies `suffix`, and ignores NULL. Thread safe. Past a limit it only says so. */
void ut_producer_offer(const char *suffix);

/* At exit: detaches the sinks, commits what they hold and ends the thread, in bounded time. */
void ut_producer_stop(void);

/* In a forked child, whose host has already forgotten its sinks: lets go of the parent's connection
 * without touching it. The next ut_producer_start() connects anew, with the same suffixes. */
void ut_producer_forget(void);
