#include "analysis/idle.h"

void ut_idle_add_busy(struct ut_idle *idle, struct ut_busy_period period)
{
    *UT_PUSH(idle->periods) = period;
}

static int compare_periods(const void *left, const void *right)
{
    const struct ut_busy_period *a = left, *b = right;
    return (a->from_ns > b->from_ns) - (a->from_ns < b->from_ns);
}

static void offer_gap(struct ut_idle *idle, struct ut_gap gap)
{
    uint64_t length_ns = gap.until_ns - gap.from_ns;
    size_t rank = UT_LONGEST_GAPS;
    for (; rank && idle->longest[rank - 1].until_ns - idle->longest[rank - 1].from_ns < length_ns;
         rank--) {
        if (rank < UT_LONGEST_GAPS)
            idle->longest[rank] = idle->longest[rank - 1];
    }
    if (rank < UT_LONGEST_GAPS)
        idle->longest[rank] = gap;
}

/* Merges the periods that touch, and offers the new gaps between the others. */
static void merge_periods(struct ut_idle *idle)
{
    struct ut_busy_period *periods = idle->periods.items, *last = periods;
    for (size_t i = 1; i < idle->periods.count; i++) {
        if (periods[i].from_ns <= last->until_ns) {
            last->until_ns = UT_MAX(last->until_ns, periods[i].until_ns);
            continue;
        }
        if (last->steady && periods[i].steady && last->until_ns >= idle->searched_until_ns)
            offer_gap(idle, (struct ut_gap){.from_ns = last->until_ns,
                                            .until_ns = periods[i].from_ns,
                                            .frame = periods[i].frame});
        periods[i].busy_before_ns = last->busy_before_ns + last->until_ns - last->from_ns;
        *++last = periods[i];
    }
    idle->periods.count = (size_t)(last - periods) + 1;
    idle->searched_until_ns = last->until_ns;
}

void ut_idle_end_round(struct ut_idle *idle, bool is_last)
{
    size_t start = idle->round_start, added = idle->periods.count - start;
    if (added) {
        /* As many older periods are kept as there are new ones, and at least a few thousand. */
        size_t dropped = start - UT_MIN(start, UT_MAX(added, 4096));
        if (dropped)
            idle->known_from_ns = idle->periods.items[dropped - 1].until_ns;
        UT_DROP_FIRST(idle->periods, dropped);
        start -= dropped;

        struct ut_busy_period *periods = idle->periods.items;
        if (start && periods[start].from_ns < periods[start - 1].from_ns)
            qsort(periods, idle->periods.count, sizeof(*periods), compare_periods);
        merge_periods(idle);
        idle->known_until_ns = periods[idle->periods.count - 1].until_ns;
    }
    if (is_last)
        idle->known_until_ns = UINT64_MAX;
    idle->round_start = idle->periods.count;
    idle->cursor = 0;
}

/* The busy time before `time_ns`, from an arbitrary origin. There is at least one period. */
static uint64_t busy_before_ns(struct ut_idle *idle, uint64_t time_ns)
{
    const struct ut_busy_period *periods = idle->periods.items;
    size_t low = idle->cursor, high = idle->periods.count;
    if (periods[low].from_ns > time_ns) {
        high = low;
        low = 0;
    } else if (low + 2 < high && periods[low + 2].from_ns > time_ns) {
        high = low + 2;
    }
    while (low + 1 < high) {
        size_t middle = low + (high - low) / 2;
        if (periods[middle].from_ns <= time_ns)
            low = middle;
        else
            high = middle;
    }
    const struct ut_busy_period *period = &periods[idle->cursor = low];
    uint64_t until_ns = UT_MIN(UT_MAX(time_ns, period->from_ns), period->until_ns);
    return period->busy_before_ns + until_ns - period->from_ns;
}

/* Children come first, so a parent replaces one only where it fills much more of the gap. */
static void note_in_gaps(struct ut_idle *idle, const struct ut_span *span)
{
    for (struct ut_gap *gap = idle->longest; gap != idle->longest + UT_LONGEST_GAPS; gap++) {
        if (span->start_ns >= gap->until_ns || span->end_ns <= gap->from_ns)
            continue;
        uint64_t inside_ns =
            UT_MIN(span->end_ns, gap->until_ns) - UT_MAX(span->start_ns, gap->from_ns);
        if (inside_ns / 2 > gap->hotspot_ns) {
            gap->hotspot = span->hotspot;
            gap->hotspot_ns = inside_ns;
        }
    }
}

uint64_t ut_idle_add_scope(struct ut_idle *idle, const struct ut_span *span)
{
    uint64_t from_ns = UT_MAX(span->start_ns, idle->known_from_ns);
    uint64_t until_ns = UT_MIN(span->end_ns, idle->known_until_ns);
    if (!idle->periods.count || from_ns >= until_ns)
        return 0;
    uint64_t before_ns = busy_before_ns(idle, from_ns);
    uint64_t idle_ns = until_ns - from_ns - (busy_before_ns(idle, until_ns) - before_ns);
    if (idle_ns)
        note_in_gaps(idle, span);
    return idle_ns;
}

void ut_idle_fini(struct ut_idle *idle)
{
    free(idle->periods.items);
}
