/* Work often repeats a pattern: a heavy pass in every fourth frame, or a kernel that runs on the
 * same few sizes for each token. Where two runs are out of step, it would be taken for noise. */
#pragma once

#include "diff/curves.h"

/* Makes curves whose stretches are whole periods of the pattern, from one run a side. What follows
 * the last whole period is left out. False unless both runs have a pattern. */
bool ut_curves_init_by_period(struct ut_curves *curves, const struct ut_measures *measures);
