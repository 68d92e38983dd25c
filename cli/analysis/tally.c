#include "analysis/tally.h"

#include "analysis/levels.h"

#define SERIES_MEMORY (24u << 20)
#define VALUE_MEMORY (24u << 20)

/* A scope that outlasts its frame by this many typical ones is spread over all frames. */
#define SPREADING_FRAMES 4

void ut_tally_init(struct ut_tally *tally, struct ut_analysis *analysis)
{
    *tally = (struct ut_tally){
        .analysis = analysis,
        .paths.analysis = analysis,
        .series_left = SERIES_MEMORY / sizeof(struct ut_series),
        .value_budget = VALUE_MEMORY,
    };
    analysis->first_ns = UINT64_MAX;
    analysis->frames.budget = VALUE_MEMORY;
}

/* Whether the frame numbers of the track's ranges are those of the frames that are used. A queue
 * that marks no frames calls all its work frame 0, and a driver counts its own. */
static bool numbers_its_frames(const struct ut_analysis *analysis,
                               const struct ut_track_info *track)
{
    const struct ut_process *process = track->process;
    if (!process->list || analysis->options.frame_on.size)
        return false;
    if (process->list != &process->of_threads)
        return process->list == &process->of_queues[track->level];
    return track->marks > 1 &&
           (track->level != UT_LEVEL_DRIVER || process->levels == 1u << UT_LEVEL_DRIVER);
}

/* `when_ns` and `number` (or UT_NO_FRAME) say when the span's work was issued. Fills in the
 * placement as if the span started within the selected time, and says for which times it holds. */
static void place(struct ut_tally *tally, struct ut_process *process, const struct ut_span *span,
                  uint64_t when_ns, uint32_t number)
{
    struct ut_analysis *analysis = tally->analysis;
    struct ut_recent_placement *recent = &tally->recent;
    const struct ut_selection *selection = &analysis->frames.selection;
    struct ut_process *owner = process->list ? process : analysis->frames.busiest;
    *recent = (struct ut_recent_placement){
        .track = span->track, .submission = span->submission, .frame = span->frame};
    if (!owner) {
        uint64_t steady_ns = analysis->frameless_startup.end_ns;
        recent->placement.selected =
            ut_selects_number(selection, span->frame == UT_NO_FRAME ? 0 : span->frame);
        recent->placement.steady = when_ns >= steady_ns;
        recent->valid = when_ns >= steady_ns ? (struct ut_period){steady_ns, UINT64_MAX}
                                             : (struct ut_period){0, steady_ns};
        return;
    }

    struct ut_frame *frame = ut_frames_find(owner, when_ns, number);
    if (frame && frame->number == number)
        recent->valid.until_ns = UINT64_MAX;
    else if (frame)
        recent->valid = (struct ut_period){frame->start_ns, frame->end_ns};
    if (frame && (frame != &owner->unmarked || number == UT_NO_FRAME))
        number = frame->number;
    if (frame == &owner->unmarked && tally->all_marked)
        frame = NULL;
    recent->frame_is_selected = frame && frame->serial && frame->selected;

    /* A process without frames works for the one that has them only if that has no GPU work. */
    if (owner != process && owner->levels)
        recent->placement.steady = true;
    else
        recent->placement = (struct ut_placement){
            .frame = frame, .owner = owner, .steady = frame && ut_frame_is_steady(frame)};
    recent->placement.selected = ut_selects_number(selection, number);
}

/* Most spans belong where the one before them did. */
static inline bool is_placed_as_recent(const struct ut_tally *tally, const struct ut_span *span)
{
    const struct ut_recent_placement *recent = &tally->recent;
    return span->track == recent->track && span->submission == recent->submission &&
           span->frame == recent->frame && span->charged_from_ns >= recent->valid.from_ns &&
           span->charged_from_ns < recent->valid.until_ns;
}

/* A frame is picked with all its work, although the GPU may run that after the selected time. */
static inline bool is_selected(const struct ut_tally *tally, const struct ut_span *span)
{
    return tally->recent.frame_is_selected ||
           (tally->recent.placement.selected &&
            ut_selects_time(&tally->analysis->frames.selection, span->start_ns));
}

static inline void add_to_series(struct ut_tally *tally, struct ut_series **series, uint64_t step,
                                 uint64_t value)
{
    if (UT_UNLIKELY(!*series)) {
        if (!tally->series_left)
            return;
        tally->series_left--;
        *series = UT_NEW(struct ut_series);
    }
    ut_series_add(*series, step, value);
}

static inline void add_to_sums(struct ut_sums *sums, const struct ut_span *span)
{
    sums->count++;
    sums->total_ns += span->end_ns - span->start_ns;
    sums->self_ns += span->self_ns;
}

UT_ALWAYS_INLINE void add_to_profiles(struct ut_analysis *analysis, const struct ut_span *span,
                                      const struct ut_placement *placement, uint32_t detail)
{
    struct ut_profile *startup = &analysis->frameless_startup;
    if (placement->owner) {
        ut_worst_add(&analysis->worst, &analysis->hotspots, placement->owner, span, detail);
        startup = placement->owner->figures ? &placement->owner->figures->startup : NULL;
    }
    if (startup && ut_profile_overlaps(startup, span))
        ut_profile_add(startup, &analysis->hotspots, span, detail);
}

UT_ALWAYS_INLINE void add_to_hotspot(struct ut_tally *tally, struct ut_hotspot *hotspot,
                                     const struct ut_span *span,
                                     const struct ut_placement *placement)
{
    const struct ut_frame *frame = placement->frame;
    add_to_sums(&hotspot->all, span);
    if (placement->steady)
        add_to_sums(&hotspot->steady, span);
    if (!tally->analysis->frames.busiest &&
        span->end_ns >= tally->analysis->frameless_startup.end_ns)
        ut_rhythms_add(&tally->rhythms, span->node->label, hotspot->gpu, hotspot->role,
                       span->end_ns);
    if (!frame)
        return;
    if (UT_UNLIKELY(span->end_ns > frame->end_ns && span->track == frame->track && !hotspot->gpu &&
                    (span->end_ns - frame->end_ns) / SPREADING_FRAMES > frame->process->typical_ns))
        hotspot->spread_ns += span->self_ns;
    else
        add_to_series(tally, &hotspot->by_frame, frame->ordinal, span->self_ns);
}

UT_ALWAYS_INLINE void add_to_path(struct ut_tally *tally, struct ut_path *path,
                                  const struct ut_span *span, const struct ut_placement *placement)
{
    struct ut_analysis *analysis = tally->analysis;
    struct ut_observer *observer = analysis->options.observer;
    if (observer && observer->span)
        observer->span(observer, analysis, span, placement->frame);

    uint64_t total_ns = span->end_ns - span->start_ns;
    if (placement->steady)
        add_to_sums(&path->steady, span);
    ut_range_node_add(span->node, total_ns, span->self_ns);
    ut_distribution_add(&path->range->durations, total_ns, &tally->value_budget);
    analysis->first_ns = UT_MIN(analysis->first_ns, span->start_ns);
    analysis->last_ns = UT_MAX(analysis->last_ns, span->end_ns);
}

/* The time of the submit is the surest way to a range's frame, where threads mark the frames. */
static void place_range(struct ut_tally *tally, const struct ut_track_info *track,
                        const struct ut_span *span)
{
    struct ut_process *process = track->process;
    const struct ut_submit *submit = NULL;
    if (span->submission && (process->list ? process->list == &process->of_threads
                                           : tally->analysis->frames.busiest != NULL))
        submit = ut_submits_find(&tally->submits, process->index, span->submission);
    if (submit) {
        place(tally, process, span, submit->time_ns, UT_NO_FRAME);
        tally->recent.valid = (struct ut_period){0, UINT64_MAX};
    } else {
        place(tally, process, span, span->charged_from_ns,
              numbers_its_frames(tally->analysis, track) ? span->frame : UT_NO_FRAME);
    }
}

static void add_amounts(struct ut_hotspot *hotspot, const struct ut_amounts *amounts, bool steady)
{
    if (!hotspot->amounts)
        hotspot->amounts = UT_NEW(struct ut_hotspot_amounts);
    ut_amounts_add(&hotspot->amounts->all, amounts);
    if (steady)
        ut_amounts_add(&hotspot->amounts->steady, amounts);
}

void ut_tally_add_range(struct ut_tally *tally, struct ut_span *span)
{
    struct ut_analysis *analysis = tally->analysis;
    const struct ut_track_info *track = &analysis->tracks.items[span->track];
    const struct ut_amounts *amounts =
        span->tag & UT_HOLDS_AMOUNTS ? ut_amounts_take(&tally->held_amounts, span) : NULL;
    span->counted = !ut_is_repeated(track);
    unsigned tree = span->counted ? UT_COUNTED_TREE : track->level;
    const struct ut_work_place *work = ut_place_of_work(&tally->paths, span->node, tree);
    span->node = work->nodes[tree];
    span->hotspot = span->counted ? work->hotspot->index : UT_NO_HOTSPOT;

    const struct ut_placement *placement = &tally->recent.placement;
    if (!is_placed_as_recent(tally, span))
        place_range(tally, track, span);
    if (span->counted)
        add_to_profiles(analysis, span, placement, UT_NO_DETAIL);
    if (!is_selected(tally, span))
        return;

    struct ut_path *path = ut_path_of(&tally->paths, span->node, true);
    if (UT_UNLIKELY(!path->range))
        path->range = ut_paths_range(&tally->paths, span->node->label, true, tree);
    add_to_path(tally, path, span, placement);
    if (span->counted)
        add_to_hotspot(tally, work->hotspot, span, placement);
    else
        analysis->repeated[tree].track = span->track;
    if (UT_UNLIKELY(amounts) && span->counted)
        add_amounts(work->hotspot, amounts, placement->steady);

    bool gives_busy_time = !(track->process->levels_not_busy >> track->level & 1);
    if (span->busy && gives_busy_time)
        ut_intervals_add(&tally->intervals[UT_GPU_BUSY], track->process, span, placement);
    for (int i = 0; gives_busy_time != span->counted && i <= placement->steady; i++)
        add_to_sums(span->counted ? &tally->only_counted[i] : &tally->only_busy[i], span);
}

void ut_tally_end_ranges(struct ut_tally *tally, bool is_last)
{
    ut_intervals_unite(&tally->intervals[UT_GPU_BUSY], UT_GPU_BUSY, tally->analysis);
    ut_idle_end_round(&tally->analysis->idle, is_last);
}

/* A call may both submit work and wait for it, as a blocking read does, and has then been counted
 * as a wait already. A scope is tallied right after those inside it. */
static bool contains_wait(const struct ut_tally *tally, const struct ut_span *span)
{
    return tally->last_wait.track == span->track && tally->last_wait.until_ns > span->start_ns &&
           tally->last_wait.until_ns <= span->end_ns;
}

static void add_waiting(struct ut_tally *tally, const struct ut_track_info *track,
                        struct ut_hotspot *hotspot, const struct ut_span *span,
                        const struct ut_placement *placement, bool for_display)
{
    struct ut_analysis *analysis = tally->analysis;
    bool feeds_gpu = track->feeds_gpu || (track->load && track->load->feeds_gpu);
    if (ut_role_waits(hotspot->role)) {
        enum ut_activity wait = feeds_gpu ? UT_WAIT_FOR_GPU : UT_HELPER_WAIT;
        ut_intervals_add(&tally->intervals[for_display ? UT_WAIT_FOR_DISPLAY : wait],
                         track->process, span, placement);
        tally->last_wait = (struct ut_wait_end){span->end_ns, span->track};
    } else if (hotspot->role == U_TRACE_ROLE_SUBMIT && !contains_wait(tally, span)) {
        ut_intervals_add(&tally->intervals[UT_IN_SUBMITS], track->process, span, placement);
    }
    if (!placement->steady || !(feeds_gpu || for_display) || !analysis->idle.periods.count)
        return;
    uint64_t idle_ns = ut_idle_add_scope(&analysis->idle, span);
    hotspot->gpu_idle_ns += feeds_gpu ? idle_ns : 0;
    if (for_display)
        ut_activity_add(analysis, placement->frame, true, UT_DISPLAY_WAIT_GPU_IDLE, idle_ns);
}

static void add_transfer_scope(const struct ut_analysis *analysis, struct ut_hotspot *hotspot,
                               const struct ut_span *span, uint32_t detail, bool steady)
{
    const struct ut_amounts amounts = {
        .count = 1,
        .time_ns = span->end_ns - span->start_ns,
        .bytes = analysis->hotspots.identities.details.items[detail - 1].bytes,
    };
    if (amounts.bytes)
        add_amounts(hotspot, &amounts, steady);
}

void ut_tally_add_scope(struct ut_tally *tally, struct ut_span *span, uint32_t detail)
{
    struct ut_analysis *analysis = tally->analysis;
    const struct ut_track_info *track = &analysis->tracks.items[span->track];
    struct ut_path *path = ut_path_of(&tally->paths, span->node, false);
    span->hotspot = path->hotspot->index;

    const struct ut_placement *placement = &tally->recent.placement;
    if (!is_placed_as_recent(tally, span))
        place(tally, track->process, span, span->start_ns, UT_NO_FRAME);
    if (!track->is_tracers)
        add_to_profiles(analysis, span, placement, detail & ~UT_WAITS_FOR_DISPLAY);
    if (!is_selected(tally, span))
        return;

    if (UT_UNLIKELY(!path->range))
        path->range = ut_paths_range(&tally->paths, span->node->label, false, UT_COUNTED_TREE);
    /* A driver's scopes also run on the tracer's threads. They are listed, but are no work. */
    if (UT_UNLIKELY(track->is_tracers)) {
        span->counted = false;
        span->hotspot = UT_NO_HOTSPOT;
        add_to_path(tally, path, span, &(struct ut_placement){.frame = placement->frame});
        return;
    }
    add_to_path(tally, path, span, placement);
    add_to_hotspot(tally, path->hotspot, span, placement);
    if (UT_UNLIKELY(detail) && path->hotspot->role == U_TRACE_ROLE_TRANSFER &&
        !(detail & UT_WAITS_FOR_DISPLAY))
        add_transfer_scope(analysis, path->hotspot, span, detail, placement->steady);
    if (UT_UNLIKELY(track->is_async))
        path->hotspot->async = true;
    add_waiting(tally, track, path->hotspot, span, placement, detail & UT_WAITS_FOR_DISPLAY);
}

static enum ut_moment moment_at(void *context, struct ut_process *process, uint64_t time_ns)
{
    struct ut_tally *tally = context;
    const struct ut_span instant = {.start_ns = time_ns,
                                    .charged_from_ns = time_ns,
                                    .track = UINT32_MAX - process->index, /* no real one */
                                    .frame = UT_NO_FRAME};
    if (!is_placed_as_recent(tally, &instant))
        place(tally, process, &instant, time_ns, UT_NO_FRAME);
    if (is_selected(tally, &instant))
        return tally->recent.placement.steady ? UT_STEADY_MOMENT : UT_SELECTED_MOMENT;
    const struct ut_analysis *analysis = tally->analysis;
    const struct ut_selection *selection = &analysis->frames.selection;
    const struct ut_frame *frame = tally->recent.placement.frame;
    const bool is_late = frame ? frame->number > selection->last_frame
                               : analysis->last_ns && time_ns >= analysis->last_ns;
    return is_late || time_ns > selection->last_ns ? UT_AFTER_SELECTION : UT_BEFORE_SELECTION;
}

struct ut_moments ut_tally_moments(struct ut_tally *tally)
{
    return (struct ut_moments){moment_at, tally, tally->analysis->first_ns};
}

void ut_tally_end_round(struct ut_tally *tally)
{
    tally->recent = (struct ut_recent_placement){0};
    for (enum ut_activity i = UT_WAIT_FOR_GPU; i < UT_UNION_ACTIVITIES; i++)
        ut_intervals_unite(&tally->intervals[i], i, tally->analysis);

    struct ut_thread_times *times = &tally->analysis->thread_times;
    for (size_t i = 0; i < times->ready; i++)
        ut_activity_add_thread_times(tally->analysis, &times->periods.items[i]);
    UT_DROP_FIRST(times->periods, times->ready);
    times->ready = times->periods.count;
}

static void clear_steady_paths(const struct ut_range_node *node)
{
    for (; node; node = ut_range_node_next(node)) {
        if (node->data)
            ((struct ut_path *)node->data)->steady = (struct ut_sums){0};
    }
}

void ut_tally_move_to_startup(struct ut_tally *tally, struct ut_profile *startup)
{
    struct ut_analysis *analysis = tally->analysis;
    for (uint32_t i = 0; i < analysis->hotspots.list.count; i++) {
        struct ut_hotspot *hotspot = analysis->hotspots.list.items[i];
        struct ut_profile_entry *entry = ut_profile_entry(startup, i);
        entry->self_ns = (int64_t)hotspot->all.self_ns;
        entry->total_ns = entry->own_total_ns = hotspot->all.total_ns;
        entry->count = (uint32_t)hotspot->all.count;
        hotspot->steady = (struct ut_sums){0};
        hotspot->gpu_idle_ns = 0;
        if (hotspot->amounts)
            hotspot->amounts->steady = (struct ut_amounts){0};
    }
    clear_steady_paths(&analysis->tree.gpu);
    clear_steady_paths(&analysis->tree.cpu);
    for (size_t level = 0; level < UT_LEVEL_COUNT; level++)
        clear_steady_paths(&analysis->repeated[level].root);
    for (size_t i = 0; i < analysis->thread_times.threads.count; i++) {
        struct ut_thread_load *thread = analysis->thread_times.threads.items[i];
        thread->running_ns = thread->runnable_ns = thread->sampled_ns = 0;
    }
    memset(analysis->steady_ns, 0, sizeof(analysis->steady_ns));
    memset(analysis->idle.longest, 0, sizeof(analysis->idle.longest));
    tally->only_busy[1] = tally->only_counted[1] = (struct ut_sums){0};
}

static uint64_t remainder_ns(const struct ut_tally *tally, bool steady)
{
    uint64_t busy_ns = tally->only_busy[steady].self_ns;
    return busy_ns - UT_MIN(tally->only_counted[steady].self_ns, busy_ns);
}

/* Where a program's own ranges are counted, the busy time that they leave out is a hotspot too. */
static void add_remainder(struct ut_tally *tally)
{
    struct ut_hotspots *hotspots = &tally->analysis->hotspots;
    if (!remainder_ns(tally, false))
        return;
    struct ut_hotspot *hotspot = ut_hotspots_add(hotspots, &hotspots->gpu, NULL, U_TRACE_ROLE_NONE);
    hotspot->remainder = true;
    hotspot->all.total_ns = hotspot->all.self_ns = remainder_ns(tally, false);
    hotspot->steady.total_ns = hotspot->steady.self_ns = remainder_ns(tally, true);
}

static void find_rhythm(struct ut_tally *tally)
{
    struct ut_analysis *analysis = tally->analysis;
    uint64_t from_ns = UT_MAX(analysis->first_ns, analysis->frameless_startup.end_ns);
    const struct ut_recurrence *recurrence =
        ut_rhythms_best(&tally->rhythms, analysis->last_ns - UT_MIN(from_ns, analysis->last_ns),
                        &analysis->rhythm_label);
    if (recurrence && !analysis->frames.busiest) {
        analysis->rhythm_count = recurrence->count;
        analysis->rhythm_period_ns =
            (recurrence->last_ns - recurrence->first_ns) / (recurrence->count - 1);
    }
}

static bool lacks_timestamps(const struct ut_analysis *analysis)
{
    bool any = false;
    for (size_t i = 0; i < analysis->ranges.count; i++) {
        const struct ut_range_stats *range = analysis->ranges.items[i];
        if (range->gpu && range->durations.sum)
            return false;
        any |= range->gpu;
    }
    return any;
}

void ut_tally_fini(struct ut_tally *tally)
{
    struct ut_analysis *analysis = tally->analysis;
    analysis->first_ns = UT_MIN(analysis->first_ns, analysis->last_ns);
    ut_paths_fini(&tally->paths);
    add_remainder(tally);
    ut_hotspots_finish(&analysis->hotspots);
    ut_allocations_finish(&analysis->allocations);
    ut_executables_finish(&analysis->executables, &analysis->hotspots);
    find_rhythm(tally);
    analysis->no_timestamps = lacks_timestamps(analysis);

    free(tally->held_amounts.list.items);
    free(tally->submits.list.items);
    free(tally->rhythms.by_label.items);
    for (size_t i = 0; i < UT_UNION_ACTIVITIES; i++)
        free(tally->intervals[i].list.items);
}
