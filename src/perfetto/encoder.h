/* The sink that turns events into Perfetto packets, for a transport beneath it to carry away. */
#pragma once

#include "model/sink.h"
#include "perfetto/transport.h"

/* Takes `transport`. NULL, with `transport` closed, when memory runs out. */
struct ut_sink *ut_encoder_create(struct ut_transport *transport);

/* Returns the losses that are not marked in the trace yet. After a failed write they never will be.
 */
struct ut_losses ut_encoder_losses(struct ut_sink *sink);

/* Says that events are missing, because their source was cut short. A file then reads as cut too.
 */
void ut_encoder_note_incomplete(struct ut_sink *sink);

/* Makes a new encoder mark the losses of the one that it replaces. */
void ut_encoder_inherit_losses(struct ut_sink *sink, struct ut_losses losses);
