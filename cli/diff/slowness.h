/* Reads how fast the machine was in each run from the work that ran on it. */
#pragma once

#include "diff/change.h"

/* Gives the logarithm of how slow the median major hotspot of a domain was in each run, first
 * before and then after. NULL where there are too few such hotspots. The caller frees it. */
double *ut_find_slowness(const ut_changes *hotspots, const struct ut_runs *runs, bool per_frame,
                         bool gpu);
