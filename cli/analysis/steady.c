#include "analysis/steady.h"

static size_t count_drawing_processes(const struct ut_frames *frames)
{
    size_t count = 0;
    for (size_t i = 0; i < frames->processes.count; i++) {
        const struct ut_process *process = frames->processes.items[i];
        count += process->list || (process->levels && frames->main->levels);
    }
    return count;
}

static bool has_steady_work(const struct ut_analysis *analysis)
{
    for (size_t i = 0; i < analysis->hotspots.list.count; i++) {
        if (analysis->hotspots.list.items[i]->steady.count)
            return true;
    }
    return false;
}

struct ut_steady ut_find_steady(const struct ut_analysis *analysis)
{
    struct ut_steady steady = {.length_ns = analysis->last_ns - analysis->first_ns};
    const struct ut_process *main = analysis->frames.main;
    if (main && main->figures->summary.time.sum) {
        steady.apart = true;
        steady.frames = &main->figures->summary;
        steady.length_ns = steady.frames->time.sum;
        if (count_drawing_processes(&analysis->frames) == 1)
            steady.frame_count = steady.frames->time.count;
        steady.startup_frames = main->figures->startup_frames;
        if (steady.startup_frames && !steady.frames->first_number)
            steady.startup = &main->figures->startup;
    } else if (!main && has_steady_work(analysis)) {
        const struct ut_profile *startup = &analysis->frameless_startup;
        steady.apart = true;
        if (startup->end_ns > analysis->first_ns && startup->end_ns < analysis->last_ns) {
            steady.length_ns = analysis->last_ns - startup->end_ns;
            /* A recording that began late has an empty one, which only says where it begins. */
            steady.startup = startup->start_ns < startup->end_ns ? startup : NULL;
        }
    }
    return steady;
}

uint64_t ut_steady_activity_ns(const struct ut_analysis *analysis, const struct ut_steady *steady,
                               enum ut_activity activity)
{
    if (steady->frames)
        return steady->frames->activity[activity].sum;
    return steady->apart ? analysis->steady_ns[activity]
                         : analysis->frames.summary.total_ns[activity];
}

static void offer_share(struct ut_idle_time *idle, struct ut_idle_share share)
{
    for (size_t i = 0; i < UT_IDLE_SHARES; i++) {
        if (share.time_ns > idle->shares[i].time_ns) {
            struct ut_idle_share smaller = idle->shares[i];
            idle->shares[i] = share;
            share = smaller;
        }
    }
}

/* Offers the part of each scope's idle time that its children lack. Returns the sum of them all. */
static uint64_t offer_shares(struct ut_idle_time *idle, const struct ut_hotspot *parent)
{
    uint64_t sum_ns = 0;
    for (const struct ut_hotspot *scope = parent->first_child; scope; scope = scope->next_sibling) {
        uint64_t inside_ns = offer_shares(idle, scope);
        if (scope->gpu_idle_ns > inside_ns)
            offer_share(idle, (struct ut_idle_share){
                                  scope, UT_MIN(scope->gpu_idle_ns - inside_ns, idle->total_ns)});
        sum_ns += UT_MAX(scope->gpu_idle_ns, inside_ns);
    }
    return sum_ns;
}

struct ut_idle_time ut_find_idle_time(const struct ut_analysis *analysis,
                                      const struct ut_steady *steady)
{
    struct ut_idle_time idle = {0};
    uint64_t busy_ns = ut_steady_activity_ns(analysis, steady, UT_GPU_BUSY);
    if (!steady->apart || !busy_ns || busy_ns >= steady->length_ns)
        return idle;
    idle.total_ns = steady->length_ns - busy_ns;
    if (steady->frames && !steady->frame_count)
        return idle;
    uint64_t traced_ns = offer_shares(&idle, &analysis->hotspots.cpu);
    if (analysis->submits && traced_ns < idle.total_ns)
        offer_share(&idle, (struct ut_idle_share){NULL, idle.total_ns - traced_ns});
    return idle;
}
