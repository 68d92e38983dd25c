#include "analysis/activity.h"

void ut_intervals_add(struct ut_intervals *intervals, struct ut_process *process,
                      const struct ut_span *span, const struct ut_placement *placement)
{
    /* A parent follows its children, and replaces them. */
    const struct ut_interval *last = NULL;
    for (; intervals->list.count; intervals->list.count--, last = NULL) {
        last = &intervals->list.items[intervals->list.count - 1];
        if (last->start_ns < span->start_ns || last->end_ns > span->end_ns ||
            last->frame != placement->frame || last->process != process)
            break;
    }
    intervals->unsorted |= last && span->start_ns < last->start_ns;
    *UT_PUSH(intervals->list) = (struct ut_interval){span->start_ns, span->end_ns, process,
                                                     placement->frame, placement->steady};
}

void ut_activity_add(struct ut_analysis *analysis, struct ut_frame *frame, bool steady,
                     enum ut_activity activity, uint64_t time_ns)
{
    analysis->frames.summary.total_ns[activity] += time_ns;
    analysis->steady_ns[activity] += steady ? time_ns : 0;
    if (frame)
        frame->activity_ns[activity] += time_ns;
}

static int compare_intervals(const void *left, const void *right)
{
    const struct ut_interval *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

/* Extends the latest period of a union, or starts the next. Returns how much the union grew. */
static uint64_t extend(struct ut_period *latest, const struct ut_interval *interval)
{
    if (interval->start_ns > latest->until_ns || interval->end_ns < latest->from_ns) {
        *latest = (struct ut_period){interval->start_ns, interval->end_ns};
        return interval->end_ns - interval->start_ns;
    }
    uint64_t before_ns = latest->until_ns - latest->from_ns;
    latest->from_ns = UT_MIN(latest->from_ns, interval->start_ns);
    latest->until_ns = UT_MAX(latest->until_ns, interval->end_ns);
    return latest->until_ns - latest->from_ns - before_ns;
}

/* A recording that began late has no start-up, so a wait that reaches into it counts from there. */
static void add_rest_of_wait(struct ut_analysis *analysis, enum ut_activity activity,
                             const struct ut_interval *interval, uint64_t time_ns)
{
    const struct ut_profile *startup = &analysis->frameless_startup;
    if (startup->end_ns && startup->start_ns == startup->end_ns &&
        interval->end_ns > startup->end_ns)
        analysis->steady_ns[activity] += UT_MIN(time_ns, interval->end_ns - startup->end_ns);
}

void ut_intervals_unite(struct ut_intervals *intervals, enum ut_activity activity,
                        struct ut_analysis *analysis)
{
    if (intervals->unsorted)
        qsort(intervals->list.items, intervals->list.count, sizeof(struct ut_interval),
              compare_intervals);
    for (size_t i = 0; i < intervals->list.count; i++) {
        const struct ut_interval *interval = &intervals->list.items[i];
        struct ut_frame *frame = interval->frame;
        const uint64_t added_ns = extend(&interval->process->latest[activity], interval);
        ut_activity_add(analysis, frame, interval->steady, activity, added_ns);
        if (UT_UNLIKELY(!interval->steady))
            add_rest_of_wait(analysis, activity, interval, added_ns);
        if (activity == UT_GPU_BUSY)
            ut_idle_add_busy(&analysis->idle,
                             (struct ut_busy_period){.from_ns = interval->start_ns,
                                                     .until_ns = interval->end_ns,
                                                     .frame = frame ? frame->number : UT_NO_FRAME,
                                                     .steady = interval->steady});
    }
    intervals->list.count = 0;
    intervals->unsorted = false;
}

/* Adds the part of the times that lies between `from_ns` and `until_ns`. */
static void add_part(struct ut_analysis *analysis, const struct ut_sampled_period *sampled,
                     struct ut_frame *frame, uint64_t from_ns, uint64_t until_ns)
{
    const struct ut_thread_period *times = &sampled->times;
    struct ut_thread_load *thread = sampled->thread;
    const uint64_t whole_ns[] = {times->running_ns, times->runnable_ns,
                                 times->until_ns - times->from_ns};
    uint64_t *const sums_ns[] = {&thread->running_ns, &thread->runnable_ns, &thread->sampled_ns};
    bool steady = !frame || (frame->serial && ut_frame_is_steady(frame));
    for (size_t i = 0; i < UT_COUNT(whole_ns); i++) {
        uint64_t part_ns =
            ut_prorate(whole_ns[i], times->from_ns, times->until_ns, from_ns, until_ns);
        *sums_ns[i] += steady ? part_ns : 0;
        if (thread->feeds_gpu)
            ut_activity_add(analysis, frame, steady, UT_RUNNING + i, part_ns);
    }
}

void ut_activity_add_thread_times(struct ut_analysis *analysis,
                                  const struct ut_sampled_period *sampled)
{
    const struct ut_thread_period *times = &sampled->times;
    struct ut_process *process = sampled->thread->process;
    uint32_t track = sampled->thread->track;
    if (!analysis->frames.busiest) {
        const struct ut_selection *selection = &analysis->frames.selection;
        struct ut_profile *startup = &analysis->frameless_startup;
        ut_profile_add_thread_times(startup, track, times);
        add_part(analysis, sampled, NULL, UT_MAX(startup->end_ns, selection->first_ns),
                 selection->last_ns);
    }
    if (!process->list)
        return;

    for (uint64_t at_ns = times->from_ns; at_ns < times->until_ns;) {
        struct ut_frame *frame = ut_frames_find(process, at_ns, UT_NO_FRAME);
        if (!frame || frame->end_ns <= at_ns)
            break;
        add_part(analysis, sampled, frame, at_ns, frame->end_ns);
        at_ns = frame->end_ns;
    }
    if (process->figures)
        ut_profile_add_thread_times(&process->figures->startup, track, times);
    for (size_t i = 0; i < UT_WORST_FRAMES; i++) {
        if (analysis->worst.frames[i].process == process)
            ut_profile_add_thread_times(&analysis->worst.frames[i].profile, track, times);
    }
}
