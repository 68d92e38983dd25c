/* Sorts events that are nearly in order, without waiting for the end of the file. Each is held back
 * while the reader goes a certain distance further, and they leave in the order of their times.
 *
 * Zeroed means empty; free `heap.items` once it is empty again. Not thread safe. */
#pragma once

#include "base/intern.h"
#include "model/event.h"
#include "read/order/heap.h"

struct ut_sorting_window {
    struct ut_heap heap;
    size_t size;
    uint64_t position; /* the reader adds 1 for each event that it reads, held or not */
    void *taken;
};

/* The event's track must last until it is taken. False when memory runs out. */
bool ut_sorting_window_add(struct ut_sorting_window *window, const struct ut_event *event);

/* Takes the earliest event if it has waited long enough, or with `is_last` in any case. It is valid
 * until the next call. `names` is what its name's id refers to. */
bool ut_sorting_window_take(struct ut_sorting_window *window, bool is_last,
                            const struct ut_intern *names, struct ut_event *event);
