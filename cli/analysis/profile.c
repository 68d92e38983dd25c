#include "analysis/profile.h"

uint64_t ut_prorate(uint64_t value, uint64_t start_ns, uint64_t end_ns, uint64_t from_ns,
                    uint64_t until_ns)
{
    if (from_ns <= start_ns && end_ns <= until_ns)
        return value;
    from_ns = UT_MAX(from_ns, start_ns);
    until_ns = UT_MIN(until_ns, end_ns);
    if (from_ns >= until_ns)
        return 0;
    double part = (double)(until_ns - from_ns) * ((double)value / (double)(end_ns - start_ns));
    return part < (double)value ? (uint64_t)part : value;
}

struct ut_profile_entry *ut_profile_entry(struct ut_profile *profile, uint32_t hotspot)
{
    UT_RESERVE(profile->entries, (size_t)hotspot + 1);
    return &profile->entries.items[hotspot];
}

/* The times in a damaged trace may be large enough to overflow. */
static void add_self(struct ut_profile_entry *entry, uint64_t time_ns)
{
    entry->self_ns = (int64_t)((uint64_t)entry->self_ns + time_ns);
}

void ut_profile_add(struct ut_profile *profile, const struct ut_hotspots *hotspots,
                    const struct ut_span *span, uint32_t detail)
{
    const struct ut_hotspot *hotspot = hotspots->list.items[span->hotspot];
    uint64_t inside_ns =
        UT_MIN(span->end_ns, profile->end_ns) - UT_MAX(span->start_ns, profile->start_ns);
    if (!hotspot->gpu && hotspot->parent->node)
        add_self(ut_profile_entry(profile, hotspot->parent->index), -inside_ns);

    struct ut_profile_entry *entry = ut_profile_entry(profile, span->hotspot);
    add_self(entry, hotspot->gpu ? ut_prorate(span->self_ns, span->charged_from_ns, span->end_ns,
                                              profile->start_ns, profile->end_ns)
                                 : inside_ns);
    entry->count++;
    entry->total_ns += inside_ns;
    entry->own_total_ns += span->track == profile->track ? inside_ns : 0;
    if (detail != UT_NO_DETAIL)
        entry->bytes += hotspots->identities.details.items[detail - 1].bytes;
    if (inside_ns > entry->longest_ns) {
        entry->longest_ns = inside_ns;
        entry->detail = detail;
    }
}

static uint64_t part_inside(const struct ut_profile *profile, const struct ut_thread_period *times,
                            uint64_t value)
{
    return ut_prorate(value, times->from_ns, times->until_ns, profile->start_ns, profile->end_ns);
}

void ut_profile_add_thread_times(struct ut_profile *profile, uint32_t track,
                                 const struct ut_thread_period *times)
{
    if (track != profile->track)
        return;
    profile->running_ns += part_inside(profile, times, times->running_ns);
    profile->runnable_ns += part_inside(profile, times, times->runnable_ns);
    profile->sampled_ns += part_inside(profile, times, times->until_ns - times->from_ns);
}

void ut_profile_fini(struct ut_profile *profile)
{
    free(profile->entries.items);
}
