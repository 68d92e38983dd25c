/* Adds up the pipeline statistics queries of one range, as the timeline meets their events.
 * gpu/statistics.h records those. */
#pragma once

#include "model/pairing.h"
#include "model/statistics.h"

struct ut_statistics_payload {
    uint32_t set;
    bool ends_range; /* otherwise it is a query */
};

/* Zeroed means empty. Not thread safe. */
struct ut_statistics_sums {
    uint64_t values[UT_STATISTIC_COUNT];
    uint32_t set;
    bool is_complete;    /* the next event ends the range */
    struct ut_arg *args; /* of that event */
    size_t arg_capacity;
};

void ut_statistics_clear(struct ut_statistics_sums *sums);

/* Takes an event with UT_UNTIMED. */
void ut_statistics_read(struct ut_statistics_sums *sums, const void *payload, const void *indirect);

/* Call for the next event while `is_complete` is set. Its arguments last until the next call. */
void ut_statistics_attach(struct ut_statistics_sums *sums, struct ut_point *point);

void ut_statistics_fini(struct ut_statistics_sums *sums);
