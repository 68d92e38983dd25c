/* The `ranges` output: one context's nested ranges, summed up. One thread at a time. */
#pragma once

#include <utrace/tracepoint.h>

#include "model/event.h"

struct ut_ranges;

/* NULL when memory runs out. */
struct ut_ranges *ut_ranges_create(unsigned context);

/* Takes the events of the context's queue, as a sink does. With a RANGE, `begin` and `end` are its
 * tracepoints, which say what arguments to group by; either may be NULL. */
void ut_ranges_write(struct ut_ranges *ranges, const struct ut_event *event,
                     const struct u_tracepoint *begin, const struct u_tracepoint *end);

/* Prints the tree to standard error, and frees it. Accepts NULL. */
void ut_ranges_close(struct ut_ranges *ranges);
