/* The flight recorder's memory: a sink that keeps the last seconds of events, and can replay them
 * as a whole trace. Not thread safe. */
#pragma once

#include <stddef.h>

#include "model/sink.h"

enum {
    UT_WINDOW_MAX_MB = 256
};

struct ut_window;

/* NULL when memory runs out. */
struct ut_window *ut_window_create(uint64_t length_ns);

/* Its flush forgets what has become too old, and its close frees the window. */
struct ut_sink *ut_window_sink(struct ut_window *window);

/* Writes the window that ends with the newest event, after the scopes that were open when it began.
 */
void ut_window_replay(struct ut_window *window, struct ut_sink *sink);
