/* Judges every change between two sets of runs, and applies the gate. */
#pragma once

#include "diff/change.h"
#include "diff/problems.h"

/* The chance that all the intervals of one kind of row hold the truth at once. */
#define UT_CONFIDENCE_PERCENT 98

/* Set `runs`, `threshold` and `looks`; zero the rest. */
struct ut_comparison {
    const struct ut_runs *runs;
    double threshold; /* in percent; infinite where there is no gate */
    unsigned looks;   /* how often these runs may be compared as they grow, which shares the risk */

    bool per_frame;
    bool comparable; /* otherwise no change is judged */
    ut_sentences problems;
    /* Figures are in their own order. The others are by outcome, and then largest first. */
    ut_changes changes[UT_ROW_KIND_COUNT];
    size_t failures, failed_hotspots; /* changes above the threshold */
};

void ut_compare(struct ut_comparison *comparison);

static inline bool ut_comparison_fails(const struct ut_comparison *comparison)
{
    return isfinite(comparison->threshold) && (comparison->failures || comparison->problems.count);
}

static inline bool ut_comparison_has_several_runs(const struct ut_comparison *comparison)
{
    return comparison->runs->sides[UT_BEFORE].count + comparison->runs->sides[UT_AFTER].count > 2;
}

/* The large piece of work in which noise could hide the worst regression, or NULL where none could
 * hide one that matters. More runs would help. */
const struct ut_change *ut_comparison_least_certain(const struct ut_comparison *comparison);

void ut_comparison_fini(struct ut_comparison *comparison);
