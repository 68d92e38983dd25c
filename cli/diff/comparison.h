/* Two analyses, matched path by path. */
#pragma once

#include "analysis/analysis.h"
#include "diff/estimate.h"

/* That all the intervals of a comparison hold the truth at once. */
#define UT_CONFIDENCE_PERCENT 98

enum ut_side {
    UT_BEFORE,
    UT_AFTER,
};

enum ut_outcome {
    UT_SLOWER,
    UT_FASTER,
    UT_NEW,
    UT_GONE,
    UT_NOISE,
    UT_TOO_FEW,
    UT_OUTCOME_COUNT,
};

struct ut_change {
    const char *title; /* for a figure of whole frames, which has no node */
    const struct ut_analysis *owner;
    const struct ut_range_node *node; /* in `owner` */
    bool gpu;
    struct ut_sample samples[2];
    double least_ns; /* a smaller change is lost in the whole */
    struct ut_estimate estimate;
    enum ut_outcome outcome;
    bool fails;
};

struct ut_comparison {
    const struct ut_analysis *sides[2];
    bool per_frame;   /* or else per call */
    double threshold; /* in percent; infinite where there is no gate */
    /* Those of whole frames come first, then the paths by outcome and by size. */
    UT_VECTOR(struct ut_change) changes;
    size_t figure_count;
    size_t outcomes[UT_OUTCOME_COUNT]; /* of the paths */
    size_t failures;
};

/* Fills in the rest from `sides` and `threshold`. The caller frees `changes.items`. */
void ut_compare(struct ut_comparison *comparison);

/* `ns` as a percentage of the time before. */
static inline double ut_change_percent(const struct ut_change *change, double ns)
{
    return ns == 0 ? 0 : 100 * ns / change->estimate.before;
}
