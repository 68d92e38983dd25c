/* What `top` remembers from earlier windows, in fixed memory: trends, and the latest hitches. */
#pragma once

#include "top/figures.h"

#define UT_HITCHES_KEPT 50

struct ut_hitch {
    int32_t pid;
    uint32_t frame;
    uint64_t end_ns, time_ns;
    struct ut_bytes causes; /* as in "+41 ms CPU load level, +2 ms GPU shadows"; unescaped */
};

/* Zeroed means empty. */
struct ut_hitches {
    struct ut_hitch latest[UT_HITCHES_KEPT]; /* the newest first */
    size_t count;
};

/* Fills in the trends of the rows. `earlier` is the refresh before, or NULL. */
void ut_continue_trends(struct ut_figures *figures, const struct ut_figures *earlier);

/* Adds the hitches among the worst frames of the analysis. */
void ut_hitches_update(struct ut_hitches *hitches, const struct ut_figures *figures);

void ut_hitches_fini(struct ut_hitches *hitches);
