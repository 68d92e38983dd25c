/* The runs of both sides, each reduced to what a comparison needs, with their work matched. */
#pragma once

#include "diff/run.h"

enum ut_row_kind {
    UT_ROW_FIGURE,  /* a part of the bottom line, such as the frame time */
    UT_ROW_HOTSPOT, /* compared by self time */
    UT_ROW_RANGE,   /* a path of the tree, compared by total time */
    UT_ROW_KIND_COUNT,
};

/* A hotspot or a path that some run has. */
struct ut_work {
    enum ut_row_kind kind;
    size_t index;
    bool gpu;
    bool waits; /* it is, or holds, a wait: that grows when other work gets faster */
    const struct ut_analysis *owner;                /* the first to have it */
    const struct ut_range_node *node;               /* of a range, in `owner` */
    struct ut_bytes title;                          /* of a hotspot */
    uint64_t loose_key;                             /* stays the same when its shader is edited */
    UT_VECTOR(const struct ut_sample *) samples[2]; /* by side and run; NULL where it is missing */
};

/* Set `options`, `run_count` and, if wanted, `titles` and `alternated`; zero the rest. */
struct ut_runs {
    struct ut_analysis_options options;
    size_t run_count;      /* how many there may be in all, among which the memory is shared */
    const char *titles[2]; /* what to call the sides, rather than by their files */
    bool alternated;       /* run i of one side was made right beside run i of the other */
    UT_VECTOR(struct ut_run *) sides[2];
    UT_VECTOR(struct ut_work *) works;
    struct ut_map by_key;
};

/* Reads a trace. `also` may be NULL, or observes it too. False, after a message, where it cannot be
 * read. A side's first run always keeps its analysis. */
bool ut_runs_add(struct ut_runs *runs, enum ut_side side, const char *path,
                 struct ut_observer *also);

static inline const struct ut_sample *ut_work_sample(const struct ut_work *work, enum ut_side side,
                                                     size_t run)
{
    return run < work->samples[side].capacity ? work->samples[side].items[run] : NULL;
}

/* Appends a hotspot's title, or a range's path, unescaped. */
void ut_work_append_title(const struct ut_work *work, struct ut_bytes *out);

void ut_runs_fini(struct ut_runs *runs);
