/* The session decides what is recorded in this process, from the first event until exit or fork. It
 * takes the session's lock, has destinations.h open and close the outputs, and then switches the
 * CPU and GPU events on or off to match. It also implements <utrace/capture.h> and
 * capture/gpu_events.h. Thread safe; every call keeps errno. */
#pragma once

#include <stdbool.h>

#include "capture/layout.h"

/* Starts what the environment asks for, once for each process. Cheap after that. */
void ut_session_start(void);

/* Whether CPU events go into the buffer. Scopes may be on without that, for gpuvis alone. */
bool ut_session_takes_cpu(void);

/* The buffer, made now if nothing has needed it yet. NULL where that fails. */
const struct ut_region *ut_session_buffer(void);

/* Has every scope write gpuvis markers, where tracefs can be opened. */
void ut_session_start_gpuvis(void);
