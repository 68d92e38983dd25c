/* What carries the encoder's packets away: a file, or the daemon's shared memory. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/text.h"

/* Sequence ids count up from here. */
#define UT_FIRST_SEQUENCE 2

struct ut_transport {
    /* Gets whole packets as a file holds them, each with its sequence id as the first field.
     * Returns the size of those that it took; the rest comes again, and new events are dropped
     * while much is left. A negative errno is final. `is_flush` tells a flush, which may be empty,
     * from a full block. */
    ssize_t (*write)(struct ut_transport *transport, struct ut_text packets, bool is_flush);

    /* As in struct ut_sink; may be NULL. */
    void (*note_backlog)(struct ut_transport *transport);

    /* Frees the transport. 0, or a negative errno. */
    int (*close)(struct ut_transport *transport);

    uint32_t max_sequences; /* 1 to 16,000 */
    bool is_daemon;         /* earlier packets may be overwritten, and categories select events */
    bool wants_fresh_state; /* write() sets it to have all names and tracks written anew */
    bool is_closing;        /* only the last packets follow, with the count of those lost */
    bool is_incomplete;     /* the events came from a trace that was cut short */
    atomic_bool skips_loss_events; /* another encoder writes them into the same trace */
};

/* Events that an encoder was given and could not pass on, and where the last of them was. */
struct ut_losses {
    uint64_t count, time_ns, process_uuid;
    int32_t pid;
};
