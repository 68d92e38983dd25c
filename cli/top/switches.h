/* The tracepoints that the traced processes let `top` switch. Zeroed means empty. */
#pragma once

#include "analysis/memory.h"
#include "capture/layout.h"
#include "record/collector.h"

/* All toggles of one name, in all processes. */
struct ut_top_switch {
    char name[sizeof((struct ut_switch){0}.name) + 1];
    char description[sizeof((struct ut_switch){0}.description) + 1];
    bool is_on;            /* as a process has last confirmed */
    unsigned char request; /* UT_SWITCH_NONE until the user has switched it */
};

struct ut_top_switches {
    UT_VECTOR(struct ut_top_switch) list; /* it only grows; the owner frees its items */
};

/* Learns of new toggles, and passes the requests on, also to processes that have joined since.
 * Returns whether the list has changed. */
bool ut_top_switches_update(struct ut_top_switches *switches, struct ut_collector *collector);

static inline void ut_top_switch_flip(struct ut_top_switch *toggle)
{
    const bool was_on = toggle->request ? toggle->request == UT_SWITCH_ON : toggle->is_on;
    toggle->request = was_on ? UT_SWITCH_OFF : UT_SWITCH_ON;
}
