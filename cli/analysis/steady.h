/* Splits a finished analysis into start-up and the steady part after it. */
#pragma once

#include "analysis/results.h"

struct ut_steady {
    /* False where nothing follows start-up, so that the figures of the whole run must serve. */
    bool apart;
    uint64_t length_ns;
    /* The main process's, or NULL where it has no steady frames. */
    const struct ut_frame_summary *frames;
    /* What to divide sums by for a figure per frame. 0 without frames, and where the sums hold
     * the GPU work of several processes. */
    uint64_t frame_count;
    const struct ut_profile *startup; /* NULL where there is none to show */
    uint32_t startup_frames;
};

struct ut_steady ut_find_steady(const struct ut_analysis *analysis);

/* Of the whole steady part. */
uint64_t ut_steady_activity_ns(const struct ut_analysis *analysis, const struct ut_steady *steady,
                               enum ut_activity activity);

static inline const struct ut_sums *ut_steady_sums(const struct ut_steady *steady,
                                                   const struct ut_hotspot *hotspot)
{
    return steady->apart ? &hotspot->steady : &hotspot->all;
}

/* What the feeding threads did while the GPU was idle. */
struct ut_idle_share {
    const struct ut_hotspot *hotspot; /* NULL for the time outside any scope */
    uint64_t time_ns;
};

#define UT_IDLE_SHARES 4

struct ut_idle_time {
    uint64_t total_ns;                           /* 0 also where it cannot be told */
    struct ut_idle_share shares[UT_IDLE_SHARES]; /* the largest first; unused ones are 0 */
};

struct ut_idle_time ut_find_idle_time(const struct ut_analysis *analysis,
                                      const struct ut_steady *steady);
