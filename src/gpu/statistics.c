#include "gpu/statistics.h"

#include "gpu/record.h"
#include "gpu/statistic_sums.h"

static const struct u_tracepoint tracepoint = {.name = "statistics",
                                               .payload_sz = sizeof(struct ut_statistics_payload)};

static struct u_trace_address append(struct u_trace *ut, struct ut_statistics_payload payload)
{
    struct u_trace_address slot = {0};
    struct ut_statistics_payload *room = ut_record_append_untimed(ut, &tracepoint, &slot);
    if (room)
        *room = payload;
    return slot;
}

struct u_trace_address ut_statistics_add_query(struct u_trace *ut, uint32_t set)
{
    return append(ut, (struct ut_statistics_payload){set, .ends_range = false});
}

void ut_statistics_end_range(struct u_trace *ut, uint32_t set)
{
    append(ut, (struct ut_statistics_payload){set, .ends_range = true});
}
