/* The sink that turns events into Perfetto packets, for a transport beneath it to carry away. */
#pragma once

#include "model/sink.h"
#include "perfetto/transport.h"

/* Takes `transport`. NULL, with `transport` closed, when memory runs out. */
struct ut_sink *ut_encoder_create(struct ut_transport *transport);

/* The losses that the trace does not tell of yet. After a failed write it never will. */
struct ut_losses ut_encoder_losses(struct ut_sink *sink);

/* Has a new encoder tell of the losses of the one that it replaces. */
void ut_encoder_inherit_losses(struct ut_sink *sink, struct ut_losses losses);
