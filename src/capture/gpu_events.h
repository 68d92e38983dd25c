/* How retired GPU work joins the capture. Any thread may call these. ut_capture_write() waits up to
 * 200 ms for the readers when the buffer is half full. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"
#include "model/event.h"

/* Starts what the environment asks for, once. Calls `changed`, now and whenever the answer changes,
 * with whether anything takes GPU events. There is one listener; it must not call back in here.
 * Before a flush or the end of a recording it calls `wait`, without the session's or the drain's
 * lock, to wait a bounded time for finished batches to be written. */
void ut_capture_watch_gpu(void (*changed)(bool wanted), void (*wait)(void));

/* Whether `record --delay` has yet to begin. `changed` is called when this changes, too. */
bool ut_capture_is_delayed(void);

/* Copies an event into the calling thread's buffer, or counts it as dropped. Of its track, only
 * kind, level, name, clock_estimated, notes and uuid are read, and uuid need only be unique in this
 * copy of the library. Name ids are ignored. TRACK_END tells the drain that a queue is gone. */
void ut_capture_write(const struct ut_event *event);

UT_BEGIN_SHARED

/* Counts events that never got as far as ut_capture_write(), and says so once on standard error. */
void ut_capture_count_dropped(uint64_t count);

UT_END_SHARED
