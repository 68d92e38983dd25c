/* The encoder's state. The ut_put_*() functions append packets to its `out`. Each of them reports a
 * failure by leaving `out.failed` set, and encoder.c then removes all of that event's bytes. */
#pragma once

#include "base/intern.h"
#include "model/named_track.h"
#include "model/sink.h"
#include "perfetto/lanes.h"
#include "perfetto/overlap.h"
#include "perfetto/results.h"
#include "perfetto/sequence.h"
#include "perfetto/transport.h"

/* Name ids below this serve as iids. Texts without one are numbered from here. */
#define UT_FIRST_OWN_IID 16384

struct ut_track_state {
    struct ut_sequence *sequence; /* NULL for an index that is not in use */
    uint64_t described_epoch;
    uint64_t uuid;
    enum ut_track_kind kind;
    uint8_t marked_notes; /* these two say what has been marked since the track was described */
    bool marked_estimated;
    union {
        struct {
            uint64_t last_ns;
            /* A dropped scope's end must be dropped too. These bits say which of the outer 64 open
             * scopes were dropped. */
            uint64_t dropped_levels;
            uint32_t depth;
            /* Deeper than that, a dropped scope takes all inside it along. This counts them. */
            uint32_t dropped_deep;
            struct ut_results results;
        } thread;
        struct {
            struct ut_named_track named;
            struct ut_results named_results; /* only a fiber has any, and its edges are in order */
        };
        struct {
            struct ut_lanes lanes;
            struct ut_overlap *overlap; /* NULL before the first range */
            uint32_t ordinal;           /* among the process's queues of this name, from 1 */
        } queue;
    };
};

/* The iid that a schema and a name had last, which saves looking it up by its text. */
struct ut_cached_stage {
    uint64_t epoch;
    uint32_t schema_id, name_id;
    enum u_trace_role role;
    uint32_t iid;
};

struct ut_encoder {
    struct ut_sink sink;
    struct ut_bytes out;
    struct ut_track_state *tracks;
    size_t track_capacity;
    /* Incremented to invalidate all names and descriptors, which are then written again. */
    uint64_t epoch;
    size_t new_tracks_size; /* about what a reader keeps for the tracks that began in this epoch */
    uint64_t events_in_out;
    bool is_daemon;
    int error;
    struct ut_transport *transport;
    struct ut_losses losses;

    struct ut_sequence shared, *unused_sequences;
    uint32_t sequence_count;
    struct ut_intern own_iids;
    struct ut_map queue_titles; /* the hashes of those in use */
    struct ut_bytes scratch;
    uint64_t stage_count;
    struct ut_cached_stage stages[512];
};
