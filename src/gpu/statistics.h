/* Brings the results of pipeline statistics queries to their pass or dispatch, for any API.
 *
 * One range may need several queries: for its subpasses, its views or its secondary command
 * buffers. Each query is an event that has no time, and whose indirect argument is its result. The
 * timeline adds these up, and gives the sums to the range as arguments. */
#pragma once

#include <utrace/gpu.h>

#include "base/macros.h"
#include "model/statistics.h"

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
