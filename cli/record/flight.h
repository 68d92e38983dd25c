/* `record --last`: a sink that keeps a window of events, and decides when to write it out. Not
 * thread safe. */
#pragma once

#include "base/output.h"
#include "model/sink.h"

struct ut_flight;

/* Closing the sink writes the last window to `output`, which it takes; snapshots go beside that
 * file. A `slow_frame_ns` of 0 means that no frame is slow. NULL, with `output` closed, when memory
 * runs out. */
struct ut_flight *ut_flight_create(struct ut_output *output, uint64_t length_ns,
                                   uint64_t slow_frame_ns);

/* Its flush writes a snapshot that has become due. */
struct ut_sink *ut_flight_sink(struct ut_flight *flight);

/* Writes a snapshot now. `reason` completes "written because ...". */
void ut_flight_snapshot(struct ut_flight *flight, const char *reason);

/* Schedules a snapshot for a moment later, unless too many have been written that way. */
void ut_flight_incident(struct ut_flight *flight, const char *reason);
