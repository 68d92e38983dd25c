/* Conclusions from a finished analysis, for every way of showing it. */
#pragma once

#include "analysis/analysis.h"

enum ut_bound {
    UT_BOUND_UNKNOWN,
    UT_BOUND_GPU,
    UT_BOUND_CPU,
    UT_BOUND_DISPLAY,
};

struct ut_verdict {
    enum ut_bound bound;
    const char *title; /* static */
    char evidence[256];
};

struct ut_verdict ut_find_verdict(const struct ut_analysis *analysis);

#define UT_MAX_CAUSES 3

/* The time that a path took in a slow frame, beside what it takes in a typical one. */
struct ut_cause {
    const struct ut_range_node *node;
    uint64_t time_ns, typical_ns;
};

/* The paths that explain most of a frame's delay, chief one first. Returns how many there are. */
size_t ut_find_causes(const struct ut_analysis *analysis, const struct ut_worst_frame *frame,
                      struct ut_cause causes[UT_MAX_CAUSES]);

struct ut_row {
    const struct ut_range_node *node;
    uint64_t rank_ns;
    size_t order;
};

struct ut_rows {
    UT_VECTOR(struct ut_row) list; /* the caller frees its items */
    size_t hidden;
};

/* The `limit` heaviest paths below a root, in the tree's order. Each has its parent among them. */
struct ut_rows ut_find_rows(const struct ut_range_node *root, size_t limit);
