/* Takes isolated spikes out of two runs, and tells whether they are chance or a change. */
#pragma once

#include "diff/curves.h"

struct ut_spikes {
    /* By stretch: what was cut off its mean, positive where the later run had the spike. Spikes in
     * neighbouring stretches have one cause, so the last of them holds their sum. */
    double excess_ns[UT_MAX_BLOCKS];
    size_t stretches;
};

/* Cuts each spike of `curves` down to the edge of the jitter. There is one run a side. */
void ut_spikes_clip(struct ut_spikes *spikes, struct ut_curves *curves,
                    const struct ut_measures *measures);

/* In equal runs a spike is as likely in one as in the other. These give by how many standard
 * deviations their sizes, or their numbers, lean to the later run. */
double ut_spikes_lean_in_size(const struct ut_spikes *spikes);
double ut_spikes_lean_in_number(const struct ut_spikes *spikes);

/* How many more spikes the later run has, times their median size. A few huge ones do not move it.
 */
double ut_spikes_typical_excess_ns(const struct ut_spikes *spikes);

/* Whether a run has spikes at regular intervals, which chance does not make. */
bool ut_spikes_recur(const struct ut_spikes *spikes, enum ut_side side);
