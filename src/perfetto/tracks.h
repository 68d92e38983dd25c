/* What the encoder keeps for each track, and the packets that describe tracks. */
#pragma once

#include "perfetto/state.h"

/* The track's state, which is set up on first use. NULL when memory runs out. */
struct ut_track_state *ut_track_state_get(struct ut_encoder *encoder, const struct ut_track *track);
void ut_track_state_release(struct ut_encoder *encoder, struct ut_track_state *state);

/* Starts the sequence, unless it has been started in this epoch. */
void ut_put_sequence_start(struct ut_encoder *encoder, struct ut_sequence *sequence);

/* Writes the descriptors of the event's track, unless it has been described in this epoch. */
void ut_put_track(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event);

/* Describes the track on which a process's losses are marked, and makes `state` stand for it. */
void ut_put_loss_track(struct ut_encoder *encoder, struct ut_track_state *state,
                       const struct ut_track *track);
