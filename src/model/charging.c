#include "model/charging.h"

#include <stdlib.h>

#include "base/bytes.h"

uint64_t ut_charging_take(struct ut_charging *charging, uint64_t from_ns, uint64_t until_ns)
{
    /* A range that reaches back into forgotten time has already lost that part to other ranges.
     * One that lies wholly in it comes after the clock was reset, and is charged in full. */
    if (from_ns < charging->forgotten_ns && charging->forgotten_ns < until_ns)
        from_ns = charging->forgotten_ns;

    /* The periods from `first` to before `end` touch the new one, and merge with it. */
    size_t count = charging->charged_count, end = count;
    while (end && charging->charged[end - 1].from_ns > until_ns)
        end--;
    size_t first = end;
    struct ut_period merged = {from_ns, until_ns};
    uint64_t taken_ns = 0;
    for (; first && charging->charged[first - 1].until_ns >= from_ns; first--) {
        const struct ut_period *period = &charging->charged[first - 1];
        taken_ns += period->until_ns - period->from_ns;
        merged.from_ns = UT_MIN(merged.from_ns, period->from_ns);
        merged.until_ns = UT_MAX(merged.until_ns, period->until_ns);
    }

    if (first < end || UT_ARRAY_RESERVE(charging->charged, charging->charged_capacity, count + 1)) {
        if (end < count)
            memmove(charging->charged + first + 1, charging->charged + end,
                    (count - end) * sizeof(merged));
        charging->charged[first] = merged;
        charging->charged_count = first + 1 + count - end;
    } else {
        charging->forgotten_ns = until_ns;
    }
    return merged.until_ns - merged.from_ns - taken_ns;
}

bool ut_charging_wait(struct ut_charging *charging, const struct ut_claim *claim)
{
    if (!charging->waiting)
        charging->waiting = calloc(UT_MAX_WAITING_CLAIMS, sizeof(*claim));
    if (!charging->waiting || charging->waiting_count == UT_MAX_WAITING_CLAIMS)
        return false;

    size_t index = charging->waiting_count++;
    for (; index && ut_charging_waiting(charging, index - 1)->turn_ns > claim->turn_ns; index--)
        *ut_charging_waiting(charging, index) = *ut_charging_waiting(charging, index - 1);
    *ut_charging_waiting(charging, index) = *claim;
    return true;
}

struct ut_claim *ut_charging_next(struct ut_charging *charging, uint64_t now_ns)
{
    if (!charging->waiting_count)
        return NULL;
    struct ut_claim *claim = ut_charging_waiting(charging, 0);
    if (claim->turn_ns > now_ns && charging->waiting_count < UT_MAX_WAITING_CLAIMS)
        return NULL;
    charging->waiting_first++;
    charging->waiting_count--;
    return claim;
}

void ut_charging_forget(struct ut_charging *charging, uint64_t until_ns)
{
    size_t old = 0;
    while (old < charging->charged_count && charging->charged[old].until_ns <= until_ns)
        old++;
    charging->charged_count -= old;
    memmove(charging->charged, charging->charged + old,
            charging->charged_count * sizeof(*charging->charged));
    charging->forgotten_ns = until_ns;
}

void ut_charging_fini(struct ut_charging *charging)
{
    free(charging->charged);
    free(charging->waiting);
    *charging = (struct ut_charging){0};
}
