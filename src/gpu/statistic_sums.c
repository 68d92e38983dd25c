#include "gpu/statistic_sums.h"

#include <stdlib.h>

#include "base/bytes.h"

void ut_statistics_clear(struct ut_statistics_sums *sums)
{
    *sums = (struct ut_statistics_sums){.args = sums->args, .arg_capacity = sums->arg_capacity};
}

void ut_statistics_read(struct ut_statistics_sums *sums, const void *payload, const void *indirect)
{
    const struct ut_statistics_payload *event = payload;
    sums->set |= event->set;
    sums->is_complete = event->ends_range;
    if (!event->set)
        ut_statistics_clear(sums);
    if (event->ends_range || !indirect)
        return;

    const char *next = indirect;
    for (uint32_t left = event->set; left; left &= left - 1, next += sizeof(uint64_t)) {
        uint64_t value;
        memcpy(&value, next, sizeof(value));
        sums->values[__builtin_ctz(left)] += value;
    }
}

void ut_statistics_attach(struct ut_statistics_sums *sums, struct ut_point *point)
{
    uint32_t count = point->arg_count;
    if (point->kind == UT_POINT_END &&
        UT_ARRAY_RESERVE(sums->args, sums->arg_capacity, count + UT_STATISTIC_COUNT)) {
        for (uint32_t i = 0; i < count; i++)
            sums->args[i] = point->args[i];
        for (enum ut_statistic i = 0; i < UT_STATISTIC_COUNT; i++) {
            if (sums->set >> i & 1 && (sums->values[i] || !(UT_OPTIONAL_STATISTICS >> i & 1)))
                sums->args[count++] =
                    ut_uint_arg(ut_statistic_name(i), sums->values[i], U_TRACE_UNIT_NONE);
        }
        point->args = sums->args;
        point->arg_count = count;
        point->schema = NULL;
    }
    ut_statistics_clear(sums);
}

void ut_statistics_fini(struct ut_statistics_sums *sums)
{
    free(sums->args);
    *sums = (struct ut_statistics_sums){0};
}
