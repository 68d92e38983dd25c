/* When the GPU sat idle, and what the CPU did then. Zeroed means empty. */
#pragma once

#include "analysis/memory.h"
#include "model/span.h"

#define UT_LONGEST_GAPS 3

/* A period in which no queue ran anything. */
struct ut_gap {
    uint64_t from_ns, until_ns;
    uint32_t frame;      /* of the work that ended it, or UT_NO_FRAME */
    uint32_t hotspot;    /* the scope of a feeding thread that filled most of it */
    uint64_t hotspot_ns; /* how much that was; 0 where there is no such scope */
};

struct ut_busy_period {
    uint64_t from_ns, until_ns;
    uint64_t busy_before_ns; /* the sum of the earlier periods */
    uint32_t frame;
    bool steady;
};

struct ut_idle {
    struct ut_gap longest[UT_LONGEST_GAPS]; /* longest first; empty ones last */

    /* The GPU's busy periods in the last two rounds, in time order once a round has ended. */
    UT_VECTOR(struct ut_busy_period) periods;
    size_t round_start, cursor;
    uint64_t known_from_ns, known_until_ns; /* outside this, nothing is known of the GPU */
    uint64_t searched_until_ns;             /* for long gaps */
};

/* Periods come by rising start within a round. */
void ut_idle_add_busy(struct ut_idle *idle, struct ut_busy_period period);

/* Call it after a round's busy periods and before its scopes. `is_last`: no more will come. */
void ut_idle_end_round(struct ut_idle *idle, bool is_last);

/* Takes a scope of a feeding thread, and returns for how much of it the GPU was idle. */
uint64_t ut_idle_add_scope(struct ut_idle *idle, const struct ut_span *span);

void ut_idle_fini(struct ut_idle *idle);
