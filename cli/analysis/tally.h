/* Adds finished spans to an analysis: to their path, their name, their hotspot, their frame and
 * the periods that need explaining. Their frames must have been admitted. */
#pragma once

#include "analysis/activity.h"
#include "analysis/paths.h"
#include "analysis/rhythm.h"
#include "analysis/submits.h"

/* Where the last span belonged. That also holds for others with the same track, submission and
 * frame number that are charged from a time in `valid`. */
struct ut_recent_placement {
    struct ut_placement placement;
    bool frame_is_selected;
    uint32_t track, submission, frame;
    struct ut_period valid;
};

struct ut_wait_end {
    uint64_t until_ns;
    uint32_t track;
};

struct ut_tally {
    struct ut_analysis *analysis;
    struct ut_paths paths;
    struct ut_submits submits;
    struct ut_wait_end last_wait;
    struct ut_rhythms rhythms;
    struct ut_intervals intervals[UT_UNION_ACTIVITIES];
    struct ut_recent_placement recent;
    struct ut_held_amounts held_amounts;
    size_t series_left, value_budget;
    /* The self times of levels that give the busy time but are not counted, and the reverse. */
    struct ut_sums only_busy[2], only_counted[2]; /* in all, and after start-up */
    bool all_marked;                              /* no more frames will come */
};

void ut_tally_init(struct ut_tally *tally, struct ut_analysis *analysis);

/* `span->node` is one of `paths.work`. This completes the span. */
void ut_tally_add_range(struct ut_tally *tally, struct ut_span *span);

/* Call it after a round's ranges and before its scopes. `is_last`: no more ranges will come. */
void ut_tally_end_ranges(struct ut_tally *tally, bool is_last);

/* Marks the detail of a scope that waits for the display. Its name cannot tell that, since one
 * command waits for the fences of both acquires and submits. */
#define UT_WAITS_FOR_DISPLAY (1u << 31)

/* `span->node` is one of the analysis's tree. This completes the span. */
void ut_tally_add_scope(struct ut_tally *tally, struct ut_span *span, uint32_t detail);

/* Call it after the round's spans. */
struct ut_moments ut_tally_moments(struct ut_tally *tally);

/* Gives the frames their waiting and running times. Call it before the next frame mark. */
void ut_tally_end_round(struct ut_tally *tally);

/* For a start-up whose end is found only after several rounds: moves all that has been taken for
 * steady work into `startup`. */
void ut_tally_move_to_startup(struct ut_tally *tally, struct ut_profile *startup);

/* Completes the analysis's trees, ranges and hotspots, and frees the tally's own memory. */
void ut_tally_fini(struct ut_tally *tally);
