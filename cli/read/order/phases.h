/* Chrome's trace events, whose kind is a letter called the phase. They come from its JSON format,
 * and from the legacy events in Perfetto files. */
#pragma once

#include "read/order/slices.h"

/* Whether such an event belongs to an asynchronous operation, rather than to its thread. */
bool ut_phase_is_async(char phase);

/* The stack of an asynchronous event. `id` is a hash of the event's id and of where that holds. */
uint64_t ut_phase_async_stack(char phase, uint64_t id, struct ut_text category,
                              struct ut_text name);

/* Whether ut_phase_add() takes it: a slice, a begin, an end or an instant. */
bool ut_phase_is_slice(char phase);

/* Sets the event's type and role, and adds it. A complete event has its `duration_ns`; with one
 * that cannot be true, it counts as unmatched. */
void ut_phase_add(struct ut_slices *slices, char phase, struct ut_event *event, uint64_t stack);
