/* TrackEvent packets: scopes, instants, counters and marks. */
#pragma once

#include "perfetto/state.h"

/* A BEGIN or an INSTANT. */
void ut_put_slice(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event);
void ut_put_end(struct ut_encoder *encoder, struct ut_track_state *state, uint64_t time_ns,
                const struct ut_arg *results, uint32_t result_count);
void ut_put_counter(struct ut_encoder *encoder, struct ut_track_state *state,
                    const struct ut_event *event);

/* A FRAME, LOSS, UNMATCHED or HANG. */
void ut_put_mark(struct ut_encoder *encoder, struct ut_track_state *state,
                 const struct ut_event *event);

/* An instant without arguments, which says something about all of a queue's times. */
void ut_put_note(struct ut_encoder *encoder, struct ut_track_state *state, uint64_t time_ns,
                 const char *category, const char *title);
