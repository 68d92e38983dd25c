#include "analysis/causes.h"

#include <math.h>

/* A cause explains at least this part of a frame's delay, or of start-up. */
#define LEAST_CAUSE 0.1
#define LEAST_STARTUP_CAUSE 0.04

/* A range's children are named instead of it if they explain this part of its delay. */
#define ENOUGH_EXPLAINED 0.8

/* The order in which suspects get their part of the delay. */
enum turn {
    OWN_COSTLY_CALL, /* the period's thread compiled, allocated or made something */
    OWN_SCOPE,
    GPU_WORK,
    OWN_SCOPE_OR_WAIT, /* a scope with no role, in a trace that shows no waits */
    OTHER_THREAD,
    OWN_BLOCKING_CALL,
    NEVER, /* another thread's wait */
};

struct suspect {
    struct ut_cause cause;
    enum turn turn;
};

struct search {
    const struct ut_analysis *analysis;
    const struct ut_profile *profile;
    const struct ut_frame_summary *usual; /* NULL for start-up, where nothing is usual */
    struct ut_causes *result;
    double least_ns;
    /* The sums of the GPU's hotspots, and of those on the period's own thread. */
    struct ut_cause gpu, own;
    UT_VECTOR(struct suspect) suspects;
};

static uint64_t subtract(uint64_t a, uint64_t b)
{
    return a - UT_MIN(a, b);
}

static uint64_t excess_ns(const struct ut_cause *cause)
{
    return subtract(cause->time_ns, cause->typical_ns);
}

static uint64_t typical_self_ns(const struct search *search, const struct ut_hotspot *hotspot)
{
    if (!search->usual || !search->usual->count)
        return 0;
    uint64_t frames = search->usual->count, spread_ns = hotspot->spread_ns / frames;
    if (!hotspot->by_frame)
        return hotspot->all.count * 2 < frames ? spread_ns : hotspot->all.self_ns / frames;

    /* The series also has the frames of other processes, in which this work did not run. */
    uint64_t all_frames = search->analysis->frames.summary.count;
    double means[UT_SERIES_BLOCKS];
    size_t count = ut_series_means(hotspot->by_frame, all_frames, means, UT_COUNT(means));
    size_t foreign = (size_t)(count * (all_frames - frames) / all_frames), first = 0;
    ut_sort_means(means, count);
    while (first < foreign && means[first] <= 0)
        first++;
    return spread_ns + (uint64_t)means[first + (count - first - 1) / 2];
}

static bool is_own(const struct ut_profile_entry *entry)
{
    return entry && entry->own_total_ns >= entry->total_ns - entry->total_ns / 2;
}

static bool blocks(enum u_trace_role role)
{
    return ut_role_waits(role) || role == U_TRACE_ROLE_SUBMIT;
}

static enum turn turn_of(const struct search *search, const struct ut_cause *cause)
{
    enum u_trace_role role = cause->hotspot->role;
    if (cause->hotspot->gpu)
        return GPU_WORK;
    if (is_own(cause->entry)) {
        if (blocks(role))
            return OWN_BLOCKING_CALL;
        const uint64_t *total_ns = search->analysis->frames.summary.total_ns;
        bool shows_waits =
            total_ns[UT_WAIT_FOR_GPU] || total_ns[UT_WAIT_FOR_DISPLAY] || total_ns[UT_HELPER_WAIT];
        return role ? OWN_COSTLY_CALL : shows_waits ? OWN_SCOPE : OWN_SCOPE_OR_WAIT;
    }
    if (ut_role_waits(role))
        return role == U_TRACE_ROLE_WAIT_GPU || role == U_TRACE_ROLE_POLL_GPU ? NEVER
                                                                              : OWN_BLOCKING_CALL;
    /* A thread that is always busy has more time in a long frame, but did not cause it. */
    double stretch = (double)(search->result->typical_ns + search->result->delay_ns) /
                     (double)UT_MAX(search->result->typical_ns, 1);
    bool keeps_pace = fabs((double)cause->time_ns - stretch * (double)cause->typical_ns) <
                      0.1 * (double)cause->time_ns;
    return keeps_pace && !role ? NEVER : OTHER_THREAD;
}

static void add_times(struct ut_cause *sum, const struct ut_cause *part)
{
    sum->time_ns += part->time_ns;
    sum->typical_ns += part->typical_ns;
}

/* Collects the suspects at and below `hotspot`, and returns the time of all that ran there. */
static struct ut_cause search_below(struct search *search, const struct ut_hotspot *hotspot)
{
    struct ut_cause sum = {.hotspot = hotspot};
    if (hotspot->node && hotspot->index < search->profile->entries.capacity &&
        search->profile->entries.items[hotspot->index].count)
        sum.entry = &search->profile->entries.items[hotspot->index];
    if (sum.entry && sum.entry->self_ns > 0) {
        sum.time_ns = (uint64_t)sum.entry->self_ns;
        sum.typical_ns = typical_self_ns(search, hotspot);
        if (!hotspot->gpu && is_own(sum.entry))
            add_times(&search->own, &sum);
    }

    size_t first = search->suspects.count;
    for (const struct ut_hotspot *child = hotspot->first_child; child;
         child = child->next_sibling) {
        struct ut_cause inside = search_below(search, child);
        add_times(&sum, &inside);
    }
    double delay_ns = (double)excess_ns(&sum), explained_ns = 0;
    for (size_t i = first; i < search->suspects.count; i++)
        explained_ns += (double)excess_ns(&search->suspects.items[i].cause);
    if (sum.entry && delay_ns > search->least_ns && explained_ns < ENOUGH_EXPLAINED * delay_ns) {
        search->suspects.count = first;
        *UT_PUSH(search->suspects) = (struct suspect){sum, turn_of(search, &sum)};
    }
    return sum;
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    uint64_t a_ns = excess_ns(&a->cause), b_ns = excess_ns(&b->cause);
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return a->cause.hotspot->index < b->cause.hotspot->index ? -1 : 1;
}

static uint64_t usual_ns(const struct search *search, enum ut_activity activity)
{
    return search->usual ? ut_distribution_percentile(&search->usual->activity[activity], 50) : 0;
}

/* Splits the part of the delay that the period's thread spent outside any scope. */
static void split_untraced(const struct search *search, uint64_t parts_ns[UT_CAUSE_OTHER + 1])
{
    const struct ut_profile *profile = search->profile;
    uint64_t delay_ns = search->result->delay_ns, length_ns = profile->end_ns - profile->start_ns;
    const struct ut_analysis *analysis = search->analysis;
    if (profile->track < analysis->tracks.count && analysis->tracks.items[profile->track].gpu &&
        !analysis->tree.cpu.first_child) {
        parts_ns[UT_CAUSE_GPU_IDLE] = subtract(delay_ns, excess_ns(&search->gpu));
        return;
    }
    uint64_t left_ns = subtract(delay_ns, excess_ns(&search->own));
    if (profile->sampled_ns < length_ns - length_ns / 10) {
        parts_ns[UT_CAUSE_UNTRACED] = left_ns;
        return;
    }

    /* Scopes are taken to have been awake, unless their role is to block. */
    uint64_t blocked_ns = 0;
    for (size_t i = 0; i < search->suspects.count; i++) {
        const struct suspect *suspect = &search->suspects.items[i];
        blocked_ns += suspect->turn == OWN_BLOCKING_CALL ? excess_ns(&suspect->cause) : 0;
    }
    uint64_t running_ns = subtract(profile->running_ns, usual_ns(search, UT_RUNNING));
    uint64_t runnable_ns = subtract(profile->runnable_ns, usual_ns(search, UT_RUNNABLE));
    uint64_t asleep_ns = subtract(subtract(delay_ns, running_ns + runnable_ns), blocked_ns);
    parts_ns[UT_CAUSE_ASLEEP] = UT_MIN(asleep_ns, left_ns);
    left_ns -= parts_ns[UT_CAUSE_ASLEEP];
    parts_ns[UT_CAUSE_RUNNABLE] =
        ut_prorate(left_ns, 0, UT_MAX(running_ns + runnable_ns, 1), 0, runnable_ns);
    parts_ns[UT_CAUSE_RUNNING] = left_ns - parts_ns[UT_CAUSE_RUNNABLE];
}

/* Gives each suspect what is left of the delay, in turn. Returns what remains. Work elsewhere can
 * have held the thread up only while that was not `awake_ns` at work of its own. */
static uint64_t blame_suspects(struct search *search, uint64_t awake_ns)
{
    struct ut_causes *result = search->result;
    uint64_t left_ns = result->delay_ns, elsewhere_ns = 0;
    for (size_t i = 0; i < search->suspects.count; i++) {
        struct suspect *suspect = &search->suspects.items[i];
        bool elsewhere = suspect->turn == GPU_WORK || suspect->turn == OTHER_THREAD;
        uint64_t room_ns = elsewhere ? subtract(left_ns, awake_ns) : left_ns;
        uint64_t unexplained_ns = excess_ns(&suspect->cause);
        if (suspect->turn == OWN_BLOCKING_CALL) {
            /* The thread spent in this call the time that it was held up by work elsewhere. */
            room_ns = subtract(left_ns, awake_ns);
            unexplained_ns = subtract(unexplained_ns, elsewhere_ns);
            elsewhere_ns = subtract(elsewhere_ns, excess_ns(&suspect->cause));
        }
        suspect->cause.delay_ns = UT_MIN(unexplained_ns, room_ns);
        if (suspect->turn == NEVER)
            continue;
        if ((double)suspect->cause.delay_ns > search->least_ns &&
            result->count < UT_MAX_WORK_CAUSES) {
            result->causes[result->count++] = suspect->cause;
            left_ns -= suspect->cause.delay_ns;
            elsewhere_ns += elsewhere ? suspect->cause.delay_ns : 0;
        } else if (result->symptom_count < UT_MAX_SYMPTOMS) {
            suspect->cause.delay_ns = 0;
            result->symptoms[result->symptom_count++] = suspect->cause;
        }
    }
    return left_ns;
}

/* The longest first, except that a call which blocks follows the work that it may wait for. */
static int compare_causes(const void *left, const void *right)
{
    const struct ut_cause *a = left, *b = right;
    if (blocks(a->hotspot->role) != blocks(b->hotspot->role))
        return blocks(a->hotspot->role) ? 1 : -1;
    if (a->delay_ns != b->delay_ns)
        return a->delay_ns > b->delay_ns ? -1 : 1;
    return a->hotspot->index < b->hotspot->index ? -1 : 1;
}

static void explain(struct search *search)
{
    struct ut_causes *result = search->result;
    search->gpu = search_below(search, &search->analysis->hotspots.gpu);
    search_below(search, &search->analysis->hotspots.cpu);
    if (search->suspects.count)
        qsort(search->suspects.items, search->suspects.count, sizeof(struct suspect),
              compare_suspects);

    uint64_t parts_ns[UT_CAUSE_OTHER + 1] = {0};
    split_untraced(search, parts_ns);
    uint64_t left_ns =
        blame_suspects(search, parts_ns[UT_CAUSE_RUNNING] + parts_ns[UT_CAUSE_RUNNABLE]);
    qsort(result->causes, result->count, sizeof(struct ut_cause), compare_causes);
    free(search->suspects.items);

    parts_ns[UT_CAUSE_OTHER] = left_ns;
    for (enum ut_cause_kind kind = UT_CAUSE_RUNNING; kind <= UT_CAUSE_OTHER; kind++) {
        uint64_t part_ns = UT_MIN(parts_ns[kind], left_ns);
        if (kind == UT_CAUSE_OTHER ? !part_ns : (double)part_ns <= search->least_ns / 2)
            continue;
        result->causes[result->count++] =
            (struct ut_cause){.kind = kind, .time_ns = part_ns, .delay_ns = part_ns};
        left_ns -= part_ns;
    }
}

struct ut_causes ut_find_causes(const struct ut_analysis *analysis,
                                const struct ut_worst_frame *frame)
{
    const struct ut_process_figures *figures = frame->process->figures;
    const struct ut_frame_summary *usual = figures ? &figures->summary : &analysis->frames.summary;
    struct ut_causes result = {.typical_ns = ut_distribution_percentile(&usual->time, 50)};
    result.delay_ns = subtract(frame->time_ns, result.typical_ns);
    if (result.delay_ns)
        explain(&(struct search){.analysis = analysis,
                                 .profile = &frame->profile,
                                 .usual = usual,
                                 .result = &result,
                                 .least_ns = (double)result.delay_ns * LEAST_CAUSE});
    return result;
}

struct ut_causes ut_find_startup_causes(const struct ut_analysis *analysis,
                                        const struct ut_profile *startup)
{
    struct ut_causes result = {.delay_ns = startup->end_ns - startup->start_ns};
    if (result.delay_ns)
        explain(&(struct search){.analysis = analysis,
                                 .profile = startup,
                                 .result = &result,
                                 .least_ns = (double)result.delay_ns * LEAST_STARTUP_CAUSE});
    return result;
}
