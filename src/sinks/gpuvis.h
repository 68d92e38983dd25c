/* Markers for gpuvis, through tracefs. The kernel stamps a marker as it is written, so unlike a
 * sink this runs on the traced thread. Every call keeps errno. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Asks for a pair for every scope. Says why, once, where tracefs cannot be opened. */
void ut_gpuvis_take_scopes(void);
bool ut_gpuvis_takes_scopes(void);

/* Pairs nest on their thread; an end alone does nothing. Without tracefs, neither does a begin. */
void ut_gpuvis_begin(const char *group, struct ut_text name);
void ut_gpuvis_end(void);

/* In a forked child: its pairs get numbers of their own, and the parent's are not ended twice. */
void ut_gpuvis_after_fork(void);
