/* The track events that have one of Chrome's phases in place of a type. */
#pragma once

#include "read/perfetto/tracks.h"

/* Takes the reader's event. `message` is the whole track event, and `track` the one that it names,
 * or its sequence's. */
void ut_read_legacy_event(struct ut_trace_reader *reader, const struct ut_read_sequence *sequence,
                          struct ut_text message, const struct ut_read_track *track);
