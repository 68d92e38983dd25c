/* One trace, with the course of each hotspot and path over the run. */
#pragma once

#include "analysis/analysis.h"
#include "diff/estimate.h"

struct ut_totals {
    uint64_t calls, ns, longest_ns;
};

/* The time of a hotspot, a path or a figure in one run. */
struct ut_sample {
    struct ut_totals whole, steady; /* of the whole run, and of its frames after start-up */
    struct ut_blocks by_call, by_frame;
    uint64_t first_ns; /* when it first ran */
    bool gpu, waits;
};

/* One process's frames after start-up. */
struct ut_run_frames {
    uint64_t count;
    uint32_t first_number, last_number;
    struct ut_sample time, gpu_busy;
};

struct ut_run {
    char *path;
    struct ut_analysis *analysis; /* its owner may destroy it early, and leave NULL */
    uint64_t frames, duration_ns, dropped, unmatched, hangs, missing_processes;
    bool truncated, damaged, no_timestamps, serialized, wrong_period;

    struct ut_steps steady;    /* the ordinals of all processes' frames after start-up */
    struct ut_run_frames main; /* of the process that the report's figures follow */
    uint64_t frame_p99_ns;

    uint64_t gpu_ranges, gpu_ns, cpu_ns; /* the times are sums of self times, without waits */
    uint64_t submission_p99_ns;          /* of the GPU's outermost ranges */
    UT_VECTOR(struct ut_sample *) hotspots, paths; /* by their indices in the analysis, or NULL */
};

/* NULL, after a message, where the trace cannot be read. The blocks take about `memory` bytes at
 * most. `also` may be NULL, or observes the trace too. */
struct ut_run *ut_run_read(const char *path, const struct ut_analysis_options *options,
                           size_t memory, struct ut_observer *also);

/* NULL where no range finished at this node of the run's analysis. */
const struct ut_sample *ut_run_sample_of(const struct ut_run *run,
                                         const struct ut_range_node *node);

static inline bool ut_run_has_frames(const struct ut_run *run)
{
    return run->frames > 1 && run->main.count;
}

void ut_run_destroy(struct ut_run *run);
