/* All that `utrace report` and `utrace diff` know of a trace, gathered in one pass and in bounded
 * memory. docs/report.md defines the figures. */
#pragma once

#include "analysis/frames.h"
#include "analysis/labels.h"
#include "analysis/observer.h"
#include "analysis/worst.h"

struct ut_analysis_options {
    uint32_t first_frame, last_frame;
    struct ut_by by;
    struct ut_observer *observer; /* may be NULL */
    bool for_diff; /* follow each path's total over the run, rather than its self time */
};

#define UT_ANALYSIS_DEFAULTS ((struct ut_analysis_options){.last_frame = UINT32_MAX})

/* The ranges of one label and domain, wherever they are in the tree. */
struct ut_range_stats {
    uint32_t label;
    bool gpu;
    uint64_t self_ns;
    struct ut_distribution durations;
};

/* What a node's `data` points to, once a range has finished there. */
struct ut_path {
    struct ut_range_stats *range;
    struct ut_series *by_frame, *by_call; /* either may be NULL */
    uint32_t index;                       /* dense */
    enum ut_activity activity;            /* UT_ACTIVITY_COUNT for none */
};

#define UT_MAX_TRACK_NAME 96

/* A thread, named track or queue, which a span's `track` is the index of. */
struct ut_track_info {
    char name[UT_MAX_TRACK_NAME];
    int32_t pid, tid;
    struct ut_process *process;
    uint64_t marks; /* of frames */
    bool gpu;
    bool feeds_gpu; /* it submits or presents, so its waits hold frames up */
};

/* A track on which scopes were still open at the end. */
struct ut_unfinished {
    uint32_t track;
    size_t count;
    struct ut_bytes names; /* of the innermost ones, outermost first, each followed by a NUL */
};

struct ut_hang {
    uint32_t track;
    struct ut_bytes text;
};

struct ut_analysis {
    struct ut_analysis_options options;
    const char *path, *format;
    bool truncated, clock_estimated;
    uint64_t dropped, unmatched, instants;
    uint64_t too_deep;          /* scopes left out, for the number that were open */
    uint64_t first_ns, last_ns; /* of the selected ranges */

    struct ut_range_tree tree; /* sorted */
    struct ut_labels labels;
    UT_VECTOR(struct ut_range_stats *) ranges; /* longest total first */
    struct ut_frames frames;
    struct ut_worst_frames worst;
    UT_VECTOR(struct ut_track_info) tracks;

    /* The lists hold only the first of very many. */
    uint64_t unfinished_count, hang_count;
    UT_VECTOR(struct ut_unfinished) unfinished;
    UT_VECTOR(struct ut_hang) hangs;
};

/* Reads the trace, with a progress bar where standard error is a terminal. `path` and the texts in
 * `options` must outlive the result. NULL, after a message, for a trace that cannot be read or has
 * none of the chosen frames. */
struct ut_analysis *ut_analyse(const char *path, const struct ut_analysis_options *options);

/* Accepts NULL. */
void ut_analysis_destroy(struct ut_analysis *analysis);

static inline bool ut_analysis_picks_frames(const struct ut_analysis *analysis)
{
    return analysis->options.first_frame || analysis->options.last_frame != UINT32_MAX;
}
