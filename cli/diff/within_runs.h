/* Estimates a change from one run a side, by the noise within the two runs. */
#pragma once

#include "diff/estimate.h"
#include "diff/statistics.h"

/* Both runs have the work. */
struct ut_estimate ut_estimate_within_runs(const struct ut_measures *measures,
                                           struct ut_risk *risk);
