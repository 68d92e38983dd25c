/* What `top` shows of one window: the report's analysis of it, and its hotspots as rows. */
#pragma once

#include "analysis/steady.h"
#include "analysis/verdict.h"
#include "record/window.h"

#define UT_TREND_STEPS 12

struct ut_top_row {
    uint64_t key; /* stands for the same work in every window */
    struct ut_bytes title;
    const struct ut_hotspot *hotspot; /* NULL in a baseline */
    bool gpu;
    struct ut_sums sums;
    double share; /* of its domain, from 0 to 1 */
    /* What trends and baselines compare: its self time in a frame, or without frames in a call. */
    double cost_ns;
    double trend[UT_TREND_STEPS]; /* the cost at the latest refreshes, oldest first; 0 for none */
};

struct ut_top_frame {
    const struct ut_process *process;
    uint64_t end_ns, time_ns;
};

struct ut_figures {
    struct ut_observer observer;
    struct ut_analysis *analysis; /* NULL in a baseline */
    struct ut_steady steady;
    struct ut_verdict verdict;
    double frames_a_second; /* 0 without frames */
    struct ut_percentiles frame_time;
    UT_VECTOR(struct ut_top_frame) frames; /* the steady ones of the main process, in order */
    UT_VECTOR(struct ut_top_row) rows;     /* the GPU's, then the CPU's; each longest first */
    struct ut_map rows_by_key;
};

/* Analyses the window. `name` and `frame_on`, which may be empty, must outlive the result. */
struct ut_figures *ut_figures_create(struct ut_window *window, const char *name,
                                     struct ut_text frame_on);

/* A copy of the rows and the frame statistics alone. */
struct ut_figures *ut_figures_copy_as_baseline(const struct ut_figures *figures);

/* NULL where there is no such row. */
static inline const struct ut_top_row *ut_figures_row(const struct ut_figures *figures,
                                                      uint64_t key)
{
    return ut_map_get(&figures->rows_by_key, key);
}

static inline bool ut_figures_are_per_frame(const struct ut_figures *figures)
{
    return figures->steady.frame_count != 0;
}

/* When the last frame ended; 0 without frames. */
static inline uint64_t ut_figures_last_frame_ns(const struct ut_figures *figures)
{
    return figures->frames.count ? figures->frames.items[figures->frames.count - 1].end_ns : 0;
}

/* Whether a frame of this length is a hitch, among frames whose median is `typical_ns`. */
bool ut_is_hitch(uint64_t time_ns, uint64_t typical_ns);

/* Accepts NULL. */
void ut_figures_destroy(struct ut_figures *figures);
