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

/* When the window begins: its length before the newest event. */
uint64_t ut_window_start_ns(const struct ut_window *window);

#define UT_WINDOW_NO_HOLD UINT64_MAX

/* Until the next call, keeps the events from `from_ns` on too, as far as memory allows. If a frame
 * mark from that time has left already, a replay still has it. */
void ut_window_hold(struct ut_window *window, uint64_t from_ns);

/* Writes the window that ends with the newest event, after all that still held when it began: see
 * prologue.h and gpu_objects.h. It can be replayed again. */
void ut_window_replay(struct ut_window *window, struct ut_sink *sink);
