/* How much work GPU ranges did, from their arguments, and what follows from that and their time. */
#pragma once

#include "analysis/memory.h"
#include "model/event.h"
#include "model/span.h"
#include "model/statistics.h"

/* Sums over the ranges that had any amounts. Zeroed means none. */
struct ut_amounts {
    uint64_t count;
    uint64_t time_ns; /* with the ranges inside, but not the wait for earlier work */
    uint64_t pixels;  /* of the passes' areas, in all layers */
    uint64_t bytes;   /* that transfers moved */
    uint64_t statistics[UT_STATISTIC_COUNT];
    uint32_t statistic_set; /* a bit for each that was given */
};

/* A range's hotspot is found long after its arguments are gone, so its amounts wait here. Zeroed
 * means empty; free `list.items` to end it. */
struct ut_held_amounts {
    UT_VECTOR(struct ut_held_amount) list;
    uint32_t first_free; /* an index plus one, or 0 */
};

/* Marks the tag of a span whose amounts are held. */
#define UT_HOLDS_AMOUNTS (1u << 31)

/* Whether a range's argument of this name may go into its amounts. */
bool ut_arg_is_amount(struct ut_text name);

/* Returns what the range's span is to carry in place of `tag`. */
uint32_t ut_amounts_hold(struct ut_held_amounts *held, const struct ut_event *range, uint32_t tag);

/* For a span with UT_HOLDS_AMOUNTS. Gives it its own tag back. The result is valid until the next
 * ut_amounts_hold(). */
const struct ut_amounts *ut_amounts_take(struct ut_held_amounts *held, struct ut_span *span);

void ut_amounts_add(struct ut_amounts *sums, const struct ut_amounts *more);

/* Each is NAN where the amounts don't tell. */
struct ut_efficiency {
    double overdraw; /* fragment invocations for each pixel */
    double clipped;  /* the part of the primitives that clipping removed, at least */
    double ns_per_pixel;
    double ns_per_invocation;
    double bytes_per_second;
    enum ut_statistic busiest_stage; /* the one with most invocations, which that figure is of */
};

struct ut_efficiency ut_efficiency_of(const struct ut_amounts *amounts);
