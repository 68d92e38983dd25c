/* Charges each moment of a queue to one range: of those that cover it, the one that ends first,
 * since that is the one the GPU was finishing. Self times then add up to the queue's busy time,
 * however the ranges overlap. Zeroed means empty. Not thread safe.
 *
 * Ranges are charged in the order of their ends, and each takes what is left of its time. */
#pragma once

#include <stddef.h>

#include "base/macros.h"
#include "model/span.h"

/* How many separate charged periods are remembered, and how many ranges may wait for their turn. */
#define UT_MAX_CHARGED_PERIODS 256
#define UT_MAX_WAITING_CLAIMS 64

/* A span, and the time that it may still be charged for. */
struct ut_claim {
    struct ut_span span;
    uint64_t from_ns, until_ns;
    uint64_t turn_ns; /* its end, or a later one among its children, which must go first */
};

struct ut_period {
    uint64_t from_ns, until_ns;
};

struct ut_charging {
    struct ut_period *charged; /* in time order, and never touching */
    size_t charged_count, charged_capacity;
    uint64_t forgotten_ns;    /* charged periods before this time were dropped */
    struct ut_claim *waiting; /* a ring, in the order of their turns */
    size_t waiting_first, waiting_count;
};

/* The slow half of ut_charging_charge(). */
uint64_t ut_charging_take(struct ut_charging *charging, uint64_t from_ns, uint64_t until_ns);

/* Adds to the span's self time what no other range has taken of the claim, up to `until_ns`. */
static inline void ut_charging_charge(struct ut_charging *charging, struct ut_claim *claim,
                                      uint64_t until_ns)
{
    uint64_t from_ns = claim->from_ns;
    until_ns = UT_MIN(until_ns, claim->until_ns);
    if (from_ns >= until_ns)
        return;
    claim->from_ns = until_ns;

    size_t count = charging->charged_count;
    if (count && count < charging->charged_capacity &&
        charging->charged[count - 1].until_ns < from_ns && charging->forgotten_ns <= from_ns) {
        charging->charged[charging->charged_count++] = (struct ut_period){from_ns, until_ns};
        claim->span.self_ns += until_ns - from_ns;
    } else {
        claim->span.self_ns += ut_charging_take(charging, from_ns, until_ns);
    }
}

/* Keeps a copy of the claim until its turn. False where there is no room. */
bool ut_charging_wait(struct ut_charging *charging, const struct ut_claim *claim);

/* The waiting claim with this place in the order. */
static inline struct ut_claim *ut_charging_waiting(const struct ut_charging *charging, size_t index)
{
    return &charging->waiting[(charging->waiting_first + index) % UT_MAX_WAITING_CLAIMS];
}

/* Takes out the first waiting claim if its turn comes by `now_ns`, or if the ring is full. The
 * result is valid until the next claim waits. NULL where there is none. */
struct ut_claim *ut_charging_next(struct ut_charging *charging, uint64_t now_ns);

/* Where too many periods are remembered, the time before which to forget them; otherwise 0. Charge
 * every unfinished claim up to that time, and then call ut_charging_forget(). */
static inline uint64_t ut_charging_overflow_ns(const struct ut_charging *charging)
{
    return charging->charged_count < UT_MAX_CHARGED_PERIODS
               ? 0
               : charging->charged[charging->charged_count / 2].until_ns;
}

void ut_charging_forget(struct ut_charging *charging, uint64_t until_ns);

/* Leaves it empty and usable. */
void ut_charging_fini(struct ut_charging *charging);
