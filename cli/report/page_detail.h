/* Gathers a run's frames and ranges for a page, in bounded memory. While there is room it keeps
 * every range. After that it keeps all of the slowest frames and of a regular sample of frames, and
 * the longest ranges of the others. */
#pragma once

#include "analysis/analysis.h"
#include "base/intern.h"

/* One frame, or several consecutive ones in a very long run. */
struct ut_page_frame {
    const struct ut_process *process;
    uint64_t start_ns, end_ns, sum_ns, worst_ns, gpu_sum_ns;
    uint64_t left_out; /* ranges */
    uint32_t number, count;
    bool untimed, startup;
};

/* The ranges of one path and hotspot. */
struct ut_page_kind {
    const struct ut_range_node *node;
    uint32_t hotspot, index;
};

struct ut_page_range {
    uint64_t start_ns, end_ns, self_ns;
    uint64_t waited_ns; /* how much earlier it was stamped, while other work was still running */
    uint32_t kind, track, tag;
    uint32_t frame_ordinal; /* or UT_NO_FRAME */
};

struct ut_page_detail {
    struct ut_observer observer; /* pass it to ut_analyse() */
    UT_VECTOR(struct ut_page_frame) frames;
    unsigned frame_shift; /* an item of `frames` has 1 << frame_shift of them */
    UT_VECTOR(struct ut_page_range) ranges;
    UT_VECTOR(struct ut_page_kind *) kinds;
    struct ut_map kinds_by_key;

    /* A tag is a range's formatted name, if it has one, and then its arguments' names and values,
     * with a NUL before each. The tag 0 is empty. */
    struct ut_intern tags;
    struct ut_bytes scratch, value;
    bool tags_lost;

    unsigned sample_shift;   /* one run of frames in 1 << sample_shift is a sample */
    uint64_t shortest_ns[2]; /* that are kept: of other frames, and of slow and sampled ones */
    uint64_t left_out, longest_left_out_ns;
};

struct ut_page_detail *ut_page_detail_create(void);

/* Leaves out ranges until there are at most `limit`. */
void ut_page_detail_thin(struct ut_page_detail *detail, const struct ut_analysis *analysis,
                         size_t limit);

/* Accepts NULL. */
void ut_page_detail_destroy(struct ut_page_detail *detail);
