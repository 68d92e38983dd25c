/* All that is known of a trace, gathered in one pass and in bounded memory. docs/report.md defines
 * the figures. */
#pragma once

#include "analysis/allocations.h"
#include "analysis/counters.h"
#include "analysis/executables.h"
#include "analysis/frames.h"
#include "analysis/hotspots.h"
#include "analysis/idle.h"
#include "analysis/labels.h"
#include "analysis/observer.h"
#include "analysis/thread_times.h"
#include "analysis/worst.h"

struct ut_analysis_options {
    uint32_t first_frame, last_frame;
    uint64_t from_ns, until_ns; /* counted from the trace's first event; the end is excluded */
    struct ut_text frame_on;    /* the name that ends a frame; empty for the trace's own marks */
    struct ut_by by;
    bool quiet; /* an earlier run of the same program has already warned of unseen arguments */
    struct ut_observer *observer; /* may be NULL */
};

#define UT_ANALYSIS_DEFAULTS \
    ((struct ut_analysis_options){.last_frame = UINT32_MAX, .until_ns = UINT64_MAX})

/* The ranges of one label and domain, wherever they are in the tree. */
struct ut_range_stats {
    uint32_t label;
    bool gpu;
    bool counted; /* false where they repeat the work of another track */
    uint64_t self_ns;
    struct ut_distribution durations;
};

/* What the `data` of a node in the analysis's trees points to. It may be NULL. */
struct ut_path {
    struct ut_range_stats *range; /* NULL until a selected range has finished here */
    struct ut_hotspot *hotspot;   /* of a CPU path */
    struct ut_sums steady;
    uint32_t index; /* dense */
};

/* A thread, named track or queue, which a span's `track` is the index of. */
struct ut_track_info {
    char name[UT_MAX_TRACK_NAME];
    int32_t pid, tid;
    struct ut_process *process;
    struct ut_thread_load *load; /* of the thread that it describes; may be NULL */
    uint64_t marks;              /* of frames */
    enum ut_track_level level;
    bool gpu, clock_estimated;
    bool is_tracers; /* utrace or Mesa waits for timestamps on it, or it only holds totals */
    bool is_async;
    bool is_compared;  /* with the process's other queues; see analysis/levels.h */
    bool is_described; /* the program has ranges of its own for this queue's work */
    bool feeds_gpu;    /* it submits or presents, so its waits hold frames up */
};

/* The ranges of one level that repeat the work of another; see analysis/levels.h. */
struct ut_repeated_work {
    struct ut_range_node root;
    uint32_t track; /* one of those that they are on */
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

/* The starts or ends of one name that had no partner. */
struct ut_unmatched {
    struct ut_text name;
    uint64_t count;
};

struct ut_analysis {
    struct ut_analysis_options options;
    const char *path, *format;
    bool truncated, damaged, clock_estimated;
    uint8_t queue_notes; /* the ut_queue_note of any queue */
    bool no_timestamps;  /* there are GPU ranges, and none has a duration */
    bool submits;        /* a thread submitted work */
    bool presents_with_vsync, presents_without_vsync; /* as far as the presents tell */
    uint64_t missing_processes; /* the recorder knew of them, and got none of their events */
    uint64_t dropped, dropped_on_queues, unmatched, instants;
    uint64_t too_deep;          /* scopes left out because too many were open */
    uint64_t origin_ns;         /* the time of the first event */
    uint64_t first_ns, last_ns; /* of the selected ranges */

    struct ut_range_tree tree; /* sorted */
    struct ut_repeated_work repeated[UT_LEVEL_COUNT];
    struct ut_labels labels;
    UT_VECTOR(struct ut_range_stats *) ranges; /* longest total first */
    struct ut_hotspots hotspots;
    struct ut_frames frames;
    struct ut_worst_frames worst;
    struct ut_idle idle;
    struct ut_thread_times thread_times;
    struct ut_counters counters;
    struct ut_allocations allocations;
    struct ut_executables executables;
    UT_VECTOR(struct ut_track_info) tracks;

    /* These stand in for the frames' figures in a trace that has no frames. */
    struct ut_profile frameless_startup; /* it ends at 0 where there is none */
    uint64_t steady_ns[UT_ACTIVITY_COUNT];
    uint32_t rhythm_label;
    uint64_t rhythm_count, rhythm_period_ns; /* the count is 0 where no name recurs */

    /* The lists hold only the first of very many. */
    uint64_t unfinished_count, hang_count;
    UT_VECTOR(struct ut_unfinished) unfinished;
    UT_VECTOR(struct ut_hang) hangs;
    UT_VECTOR(struct ut_unmatched) unmatched_names; /* most frequent first */
    struct ut_intern unmatched_texts;
};

static inline bool ut_analysis_picks_frames(const struct ut_analysis *analysis)
{
    return analysis->options.first_frame || analysis->options.last_frame != UINT32_MAX;
}

static inline bool ut_analysis_picks_time(const struct ut_analysis *analysis)
{
    return analysis->options.from_ns || analysis->options.until_ns != UINT64_MAX;
}
