/* What limits the program, and the evidence for that. See docs/report-method.md. */
#pragma once

#include "analysis/results.h"

enum ut_bound {
    UT_BOUND_UNKNOWN,
    UT_BOUND_GPU,
    UT_BOUND_CPU,
    UT_BOUND_DISPLAY,
    UT_BOUND_IDLE,
};

struct ut_verdict {
    enum ut_bound bound;
    const char *title; /* static */
    char evidence[512];
};

struct ut_verdict ut_find_verdict(const struct ut_analysis *analysis);

/* The percentages of a typical frame, or else of the run after start-up. */
struct ut_shares {
    double of[UT_ACTIVITY_COUNT];
    bool of_a_frame;
    bool sampled; /* UT_RUNNING and UT_RUNNABLE are known */
};

struct ut_shares ut_find_shares(const struct ut_analysis *analysis);
