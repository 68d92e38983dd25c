/* Markers for gpuvis, through tracefs. The kernel stamps a marker as it is written, so unlike a
 * sink this runs on the traced thread. Every call keeps errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* Asks for a pair for every scope. Says why, once, where tracefs cannot be opened. */
void ut_gpuvis_take_scopes(void);
bool ut_gpuvis_takes_scopes(void);

/* Pairs nest on their thread; an end alone does nothing. Without tracefs, neither does a begin. */
void ut_gpuvis_begin(const char *group, struct ut_text name);
void ut_gpuvis_end(void);

/* A pair that `id` identifies, so that it may end in any order and on any thread. */
void ut_gpuvis_begin_with_id(const char *group, struct ut_text name, uint64_t id);
void ut_gpuvis_end_with_id(uint64_t id);

/* In a forked child: its pairs get numbers of their own, and the parent's are not ended twice. */
void ut_gpuvis_after_fork(void);
