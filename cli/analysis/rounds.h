/* Tracks come out of time order, so a span's frame may be marked after the span has come. The
 * stream is therefore cut into rounds, and spans are tallied one round late. */
#pragma once

#include "analysis/levels.h"
#include "analysis/tally.h"
#include "analysis/threads.h"

struct ut_rounds {
    struct ut_analysis *analysis;
    struct ut_tally tally;
    struct ut_threads threads;            /* holds the CPU's events of two rounds */
    struct ut_span_list ranges[2];        /* the GPU's spans of this round and the last */
    UT_VECTOR(struct ut_period) compiles; /* until start-up is known */
    uint64_t first_scope_end_ns;          /* the collector keeps it */
    unsigned number;
};

void ut_rounds_init(struct ut_rounds *rounds, struct ut_analysis *analysis);

/* Room for a finished GPU range of this round, whose node is one of `tally.paths.work`. */
static inline struct ut_span *ut_rounds_add_range(struct ut_rounds *rounds)
{
    return UT_PUSH(rounds->ranges[rounds->number % 2].spans);
}

/* Notes when a shader was compiled. */
void ut_rounds_add_compile(struct ut_rounds *rounds, struct ut_period period);

/* Ends a round, and tallies the one before it. */
void ut_rounds_advance(struct ut_rounds *rounds);

/* Tallies all that is left, completes the analysis and frees the rounds' own memory. */
void ut_rounds_fini(struct ut_rounds *rounds);
