/* GpuRenderStageEvent packets, and the lanes that they lie on. */
#pragma once

#include "perfetto/state.h"

/* A queue's RANGE or INSTANT. */
void ut_put_stage(struct ut_encoder *encoder, struct ut_track_state *state,
                  const struct ut_event *event);
