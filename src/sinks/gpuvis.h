/* Markers for gpuvis, through tracefs. The kernel stamps a marker as it is written, so unlike a
 * sink this runs on the traced thread. Every call keeps errno. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Tries once, and says why where it fails. One thread at a time. */
void ut_gpuvis_open(void);

bool ut_gpuvis_is_open(void);

/* Pairs nest on their thread; an end alone does nothing. */
void ut_gpuvis_begin(const char *group, struct ut_text name);
void ut_gpuvis_end(void);

/* In a forked child: its pairs get numbers of their own, and the parent's are not ended twice. */
void ut_gpuvis_after_fork(void);
