/* The sink that turns events into Perfetto packets, for a transport beneath it to carry away. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "model/sink.h"

/* Sequence ids count up from here. */
#define UT_FIRST_SEQUENCE 2

struct ut_transport {
    /* Gets whole packets as a file holds them, each with its sequence id as the first field.
     * Returns the size of those that it took; the rest comes again, and new events are dropped
     * while much is left. A negative errno is final. `is_flush` tells a flush, which may be empty,
     * from a full block. */
    ssize_t (*write)(struct ut_transport *transport, struct ut_text packets, bool is_flush);

    /* Frees the transport. 0, or a negative errno. */
    int (*close)(struct ut_transport *transport);

    uint32_t max_sequences; /* 1 to 16,000 */
    bool is_daemon;         /* earlier packets may be overwritten, and categories select events */
    bool wants_fresh_state; /* write() sets it to have all names and tracks written anew */
    bool is_closing;        /* only the last packets follow, with the count of those lost */
    atomic_bool skips_loss_events; /* another encoder writes them into the same trace */
};

/* Events that an encoder was given and could not pass on, and where the last of them was. */
struct ut_losses {
    uint64_t count, time_ns, process_uuid;
    int32_t pid;
};

/* Takes `transport`. NULL, with `transport` closed, when memory runs out. */
struct ut_sink *ut_encoder_create(struct ut_transport *transport);

/* The losses that the trace does not tell of yet. After a failed write it never will. */
struct ut_losses ut_encoder_losses(struct ut_sink *sink);

/* Has a new encoder tell of the losses of the one that it replaces. */
void ut_encoder_inherit_losses(struct ut_sink *sink, struct ut_losses losses);
