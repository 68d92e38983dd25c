/* Carries out the daemon's commands: each running data source is a sink of the host. One thread at
 * a time, which holds no lock of the host's. */
#pragma once

#include "model/sink.h"
#include "perfetto/daemon_transport.h"
#include "perfetto/sources.h"

struct ut_recording {
    struct ut_sink *sink; /* NULL for a free slot */
    struct ut_transport *transport;
    uint64_t instance;
    struct ut_source_config config;
    /* Where the program closed our socket: what was lost then, for the session's next recording. */
    struct ut_losses left_over;
};

/* Set `host` and `ipc`, and zero the rest. */
struct ut_recordings {
    const struct ut_sink_host *host;
    struct ut_ipc *ipc;
    struct ut_pages pages;
    struct ut_recording slots[UT_MAX_TRANSPORTS];
};

/* Carries out a GetAsyncCommandResponse. False where it is malformed. */
bool ut_recordings_obey(struct ut_recordings *recordings, struct ut_text command);

/* Ends all recordings, sends what can still be sent, and unmaps the shared memory. */
void ut_recordings_end(struct ut_recordings *recordings);
