/* Estimates a change from several runs, by the noise between them. */
#pragma once

#include "diff/estimate.h"
#include "diff/statistics.h"

/* The risk is shared among this many estimates of each change. */
#define UT_BETWEEN_RUNS_ESTIMATES 3

struct ut_run_context {
    bool alternated; /* run i of one side was made right beside run i of the other */
    /* By side and run: the logarithm of how slow most other work was. NULL where there is too
     * little other work. */
    const double *slowness[2];
};

/* There are at least three runs in all, and each side has the work in some run. */
struct ut_estimate ut_estimate_between_runs(const struct ut_measures *measures,
                                            const struct ut_run_context *context,
                                            struct ut_risk *risk);
