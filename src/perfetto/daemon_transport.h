/* The transport that copies packets into the daemon's pages, and tells the daemon of them. */
#pragma once

#include "perfetto/encoder.h"
#include "perfetto/ipc.h"
#include "perfetto/pages.h"

/* A connection has 1,023 writer ids, and each transport uses this many in a row. */
#define UT_WRITERS_PER_TRANSPORT 63
#define UT_MAX_TRANSPORTS 16

/* `ipc` and `pages` outlive the transport. Each transport on them has a `slot` of its own,
 * below UT_MAX_TRANSPORTS. NULL when memory runs out. */
struct ut_transport *ut_daemon_transport_create(struct ut_ipc *ipc, const struct ut_pages *pages,
                                                unsigned slot, uint32_t target_buffer);

/* Has the encoder write its names and tracks anew, soon. Any thread may call it. */
void ut_daemon_transport_clear_state(struct ut_transport *transport);
