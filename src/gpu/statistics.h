/* Brings the results of pipeline statistics queries to their pass or dispatch, for any API.
 *
 * One range may need several queries: for its subpasses, its views or its secondary command
 * buffers. Each query is an event that has no time, and whose indirect argument is its result. The
 * timeline adds these up, and gives the sums to the range as arguments. */
#pragma once

#include "gpu/batch.h"
#include "model/pairing.h"
#include "model/statistics.h"

extern const struct u_tracepoint ut_statistics_tracepoint;

UT_BEGIN_SHARED

/* Threading is as for u_trace_append(). */

/* Adds a query to the range that ends next. Returns its indirect slot, for which the context's
 * get_data must give a uint64_t for each statistic in `set`, in their order. `bo` is NULL where the
 * event was dropped. */
struct u_trace_address ut_statistics_add_query(struct u_trace *ut, uint32_t set);

/* Call it just before the end of the range. That gets the statistics of its queries, and those of
 * `set` even if it had none. With a `set` of 0 it gets nothing, as when they missed some work. */
void ut_statistics_end_range(struct u_trace *ut, uint32_t set);

UT_END_SHARED

/* The timeline's sums for one range. Zeroed means empty. Not thread safe. */
struct ut_statistics_sums {
    uint64_t values[UT_STATISTIC_COUNT];
    uint32_t set;
    bool is_complete;    /* the next event ends the range */
    struct ut_arg *args; /* of that event */
    size_t arg_capacity;
};

void ut_statistics_clear(struct ut_statistics_sums *sums);

/* Takes an event of ut_statistics_tracepoint. */
void ut_statistics_read(struct ut_statistics_sums *sums, const void *payload, const void *indirect);

/* Call for the next event while `is_complete` is set. Its arguments last until the next call. */
void ut_statistics_attach(struct ut_statistics_sums *sums, struct ut_point *point);

void ut_statistics_fini(struct ut_statistics_sums *sums);
