/* The encoder's state, and the functions that append its packets to `out`. Each of them reports a
 * failure by leaving `out.failed` set; encoder.c then takes the whole event back. */
#pragma once

#include "base/intern.h"
#include "model/named_track.h"
#include "perfetto/encoder.h"
#include "perfetto/lanes.h"
#include "perfetto/sequence.h"

/* Name ids below this serve as iids. Texts without one are numbered from here. */
#define UT_FIRST_OWN_IID 16384

struct ut_track_state {
    struct ut_sequence *sequence; /* NULL for an index that is not in use */
    uint64_t described_epoch;
    uint64_t uuid;
    enum ut_track_kind kind;
    union {
        struct {
            uint64_t last_ns;
            uint64_t dropped_levels; /* a bit for each of the outer 64 open scopes */
            uint32_t depth;
            uint32_t
                dropped_deep; /* open scopes beyond those, which are dropped with their parent */
        } thread;
        struct ut_named_track named;
        struct {
            struct ut_lanes lanes;
            uint32_t ordinal; /* among the process's queues of this name, from 1 */
        } queue;
    };
};

struct ut_encoder {
    struct ut_sink sink;
    struct ut_bytes out;
    struct ut_track_state *tracks;
    size_t track_capacity;
    /* Counts up whenever all names and tracks must be written again. */
    uint64_t epoch;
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
};

/* tracks.c */

/* The track's state, which is set up on first use. NULL when memory runs out. */
struct ut_track_state *ut_track_state_get(struct ut_encoder *encoder, const struct ut_track *track);
void ut_track_state_release(struct ut_encoder *encoder, struct ut_track_state *state);

/* Starts the sequence, where that is due. */
void ut_put_sequence_start(struct ut_encoder *encoder, struct ut_sequence *sequence);

/* All that must come before the event on its track, where that is due. */
void ut_put_track(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event);

/* Describes the track on which a process's losses are marked, and makes `state` stand for it. */
void ut_put_loss_track(struct ut_encoder *encoder, struct ut_track_state *state,
                       const struct ut_track *track);

/* Makes the name known to the sequence, and returns its iid. */
uint32_t ut_put_interned(struct ut_encoder *encoder, struct ut_sequence *sequence,
                         enum ut_table table, struct ut_name name);

/* track_events.c */

/* A BEGIN or an INSTANT. */
void ut_put_slice(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event);
void ut_put_end(struct ut_encoder *encoder, struct ut_track_state *state, uint64_t time_ns);
void ut_put_counter(struct ut_encoder *encoder, struct ut_track_state *state,
                    const struct ut_event *event);

/* A FRAME, LOSS, UNMATCHED or HANG. */
void ut_put_mark(struct ut_encoder *encoder, struct ut_track_state *state,
                 const struct ut_event *event);
void ut_put_estimated_clock_mark(struct ut_encoder *encoder, struct ut_track_state *state,
                                 uint64_t time_ns);

/* stages.c */

/* A queue's RANGE or INSTANT. */
void ut_put_stage(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event);
