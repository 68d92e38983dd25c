/* One row of a comparison: what is compared, and how it came out. */
#pragma once

#include "diff/runs.h"
#include "diff/shape.h"

/* Work is major where it has this part of all the GPU's time, or the CPU's. */
#define UT_MAJOR_SHARE 0.02

enum ut_outcome {
    UT_SLOWER,
    UT_FASTER,
    UT_NEW,
    UT_GONE,
    UT_NOISE,
    UT_TOO_FEW,
    UT_OUTCOME_COUNT,
};

/* The first three are for runs with frames, and the others for runs without. */
enum ut_figure {
    UT_FRAME_TIME,
    UT_FRAME_TAIL,
    UT_FRAME_GPU_BUSY,
    UT_GPU_TOTAL,
    UT_SUBMISSION_TAIL,
    UT_CPU_TOTAL,
    UT_FIGURE_COUNT,
};

struct ut_change {
    enum ut_row_kind kind;
    enum ut_figure figure;
    /* By side. They differ where a shader was edited, and are NULL for a figure. */
    const struct ut_work *works[2];
    bool gpu;

    double calls[2];        /* in a run, on average */
    double steady_calls[2]; /* the same in a frame, or again in a run where there are no frames */
    double weights_ns[2];   /* its whole time in a frame, or else in a run */
    double share;           /* the larger weight, as a part of all the GPU's or the CPU's time */
    struct ut_estimate estimate;
    enum ut_outcome outcome;
    struct ut_shape shape;
    bool fails;
};

typedef UT_VECTOR(struct ut_change) ut_changes;

static inline bool ut_change_is_tail(const struct ut_change *change)
{
    return change->kind == UT_ROW_FIGURE &&
           (change->figure == UT_FRAME_TAIL || change->figure == UT_SUBMISSION_TAIL);
}

static inline bool ut_change_is_edited(const struct ut_change *change)
{
    return change->works[UT_BEFORE] != change->works[UT_AFTER];
}

/* Whether a gate looks at it. Waits are a symptom, and also grow when other work gets faster. */
static inline bool ut_change_is_gated(const struct ut_change *change)
{
    return !change->works[UT_AFTER] || !change->works[UT_AFTER]->waits;
}

/* Its times in every run: per frame, or without frames the total for a hotspot and the time per
 * call for a range. Free the result with ut_measures_fini(). */
struct ut_measures ut_change_measures(const struct ut_change *change, const struct ut_runs *runs,
                                      bool per_frame);

void ut_measures_fini(struct ut_measures *measures);

/* Adds a change for each hotspot, or for each range, with edited shaders paired. */
void ut_changes_add_works(ut_changes *changes, const struct ut_runs *runs, enum ut_row_kind kind);
