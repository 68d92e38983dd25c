#include "analysis/verdict.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/steady.h"

/* These are percentages. */
#define SATURATED 80
#define MOSTLY 50
#define SUBSTANTIAL 30
#define NOTICEABLE 15
#define MOST_DROPPED 10

#define UNEVEN_FRAMES 1.5

/* No common display shows frames faster than this. */
#define SHORTEST_REFRESH_NS 4e6

static UT_PRINTF(2, 3) void add_evidence(struct ut_verdict *verdict, const char *format, ...)
{
    size_t used = strlen(verdict->evidence);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->evidence + used, sizeof(verdict->evidence) - used, format, arguments);
    va_end(arguments);
}

static double percent(uint64_t part_ns, uint64_t whole_ns)
{
    return whole_ns ? 100.0 * (double)UT_MIN(part_ns, whole_ns) / (double)whole_ns : 0;
}

/* No frame is typical where many are far longer than the median, or where they differ in what they
 * wait for: a program with two frames in flight may wait in its present and at its fence by turns.
 */
static bool has_typical_frame(const struct ut_frame_summary *frames, uint64_t median_ns)
{
    const struct ut_distribution *waits = &frames->activity[UT_WAIT_FOR_GPU];
    uint64_t spread_ns =
        ut_distribution_percentile(waits, 75) - ut_distribution_percentile(waits, 25);
    return percent(spread_ns, median_ns) < MOSTLY &&
           (double)ut_distribution_percentile(&frames->time, 75) <=
               UNEVEN_FRAMES * (double)median_ns;
}

struct ut_shares ut_find_shares(const struct ut_analysis *analysis)
{
    struct ut_steady steady = ut_find_steady(analysis);
    const struct ut_frame_summary *frames = steady.frames;
    struct ut_shares shares = {0};
    uint64_t frame_ns = frames ? ut_distribution_percentile(&frames->time, 50) : 0;
    if (frames && has_typical_frame(frames, frame_ns)) {
        shares.of_a_frame = true;
        for (size_t i = 0; i < UT_ACTIVITY_COUNT; i++)
            shares.of[i] = percent(ut_distribution_percentile(&frames->activity[i], 50), frame_ns);
        shares.sampled = frames->activity[UT_SAMPLED].count * 2 >= frames->time.count;
        return shares;
    }
    uint64_t sampled_ns = ut_steady_activity_ns(analysis, &steady, UT_SAMPLED);
    for (enum ut_activity i = 0; i < UT_ACTIVITY_COUNT; i++) {
        uint64_t whole_ns =
            i < UT_RUNNING ? steady.length_ns : UT_MIN(steady.length_ns, sampled_ns);
        shares.of[i] = percent(ut_steady_activity_ns(analysis, &steady, i), whole_ns);
    }
    shares.sampled = percent(sampled_ns, steady.length_ns) >= MOSTLY;
    return shares;
}

/* Gives the verdict of a trace that allows none, with the cause. False for any other trace. */
static bool lacks_evidence(const struct ut_analysis *analysis, struct ut_verdict *verdict)
{
    bool has_gpu_time = analysis->frames.summary.total_ns[UT_GPU_BUSY];
    if (analysis->no_timestamps) {
        verdict->title = "No timestamps";
        add_evidence(verdict, "every GPU timestamp in the trace is 0 or the same, so the driver "
                              "wrote none; only the counts are real");
    } else if (!has_gpu_time &&
               (analysis->dropped_on_queues || (analysis->dropped && analysis->submits))) {
        verdict->title = "No verdict";
        add_evidence(verdict, "all of the GPU's work was dropped from the trace");
    } else if (!analysis->ranges.count) {
        verdict->title = "Nothing timed";
        add_evidence(verdict, "the trace has no finished range or scope");
    } else if (!has_gpu_time && (analysis->submits || analysis->tree.gpu.first_child)) {
        verdict->title = "No verdict";
        add_evidence(verdict, ut_analysis_picks_time(analysis) || ut_analysis_picks_frames(analysis)
                                  ? "the part that was picked has no GPU work"
                                  : "none of the work that the program submitted was timed");
    } else if (!has_gpu_time) {
        verdict->title = "CPU only";
        add_evidence(verdict, "the trace has no GPU work");
    }
    return verdict->title;
}

static double dropped_percent(const struct ut_analysis *analysis)
{
    uint64_t count = analysis->dropped_on_queues;
    for (size_t i = 0; i < analysis->ranges.count; i++)
        count += analysis->ranges.items[i]->gpu ? analysis->ranges.items[i]->durations.count : 0;
    return percent(analysis->dropped_on_queues, count);
}

/* Whether most frames last the same time, and that is a refresh period of a common display. */
static bool keeps_refresh_rate(const struct ut_frame_summary *frames)
{
    static const double rates[] = {30, 48, 50, 60, 72, 75, 90, 100, 120, 144, 165, 180, 240, 360};
    double median_ns = (double)ut_distribution_percentile(&frames->time, 50);
    double spread_ns = (double)(ut_distribution_percentile(&frames->time, 75) -
                                ut_distribution_percentile(&frames->time, 25));
    for (size_t i = 0; i < UT_COUNT(rates); i++) {
        if (fabs(median_ns * rates[i] / 1e9 - 1) < 0.02)
            return spread_ns < median_ns / 20;
    }
    return false;
}

struct evidence {
    const struct ut_analysis *analysis;
    struct ut_steady steady;
    struct ut_shares shares;
    double busy;
    double stalled;    /* the least that the feeding threads can have slept inside submits */
    double held;       /* they waited for the GPU, or were stalled */
    double waiting;    /* any thread waited for the GPU, also inside a present */
    double asleep;     /* the feeding threads; as much as can be, where there are no samples */
    double presenting; /* they slept for the display while the GPU was idle */
    double working;    /* they did something else than wait for the GPU or sleep */
};

static struct evidence gather(const struct ut_analysis *analysis)
{
    struct evidence found = {
        .analysis = analysis,
        .steady = ut_find_steady(analysis),
        .shares = ut_find_shares(analysis),
    };
    double *of = found.shares.of;
    of[UT_DISPLAY_WAIT_GPU_IDLE] = fmin(of[UT_DISPLAY_WAIT_GPU_IDLE], of[UT_WAIT_FOR_DISPLAY]);
    double blocked = fmin(100, of[UT_WAIT_FOR_GPU] + of[UT_WAIT_FOR_DISPLAY]);
    double awake =
        found.shares.sampled ? fmin(100, of[UT_RUNNING] + of[UT_RUNNABLE]) : 100 - blocked;
    found.busy = of[UT_GPU_BUSY];
    found.stalled = found.shares.sampled ? fmax(of[UT_IN_SUBMITS] - awake, 0) : 0;
    found.held = fmin(100, of[UT_WAIT_FOR_GPU] + found.stalled);
    found.waiting =
        fmax(blocked + found.stalled - of[UT_DISPLAY_WAIT_GPU_IDLE], of[UT_HELPER_WAIT]);
    found.asleep = 100 - awake;
    found.presenting = fmin(of[UT_DISPLAY_WAIT_GPU_IDLE], found.asleep);
    /* A thread that polls is running, but not working. */
    found.working = fmin(awake, 100 - of[UT_WAIT_FOR_GPU]);
    return found;
}

/* Time in a present alone proves little: a software driver renders and copies there. */
static bool waits_for_display(const struct evidence *found)
{
    const struct ut_frame_summary *frames = found->steady.frames;
    if (!frames ||
        (found->analysis->presents_without_vsync && !found->analysis->presents_with_vsync))
        return false;
    /* With frames in flight, the GPU waits for the display, and the CPU for the GPU's fence. */
    bool waits_behind_gpu =
        frames->activity[UT_WAIT_FOR_DISPLAY].sum && found->held - found->busy >= NOTICEABLE;
    if (keeps_refresh_rate(frames))
        return found->presenting >= NOTICEABLE || waits_behind_gpu ||
               found->shares.of[UT_DISPLAY_WAIT_GPU_IDLE] >= MOSTLY;
    return found->presenting >= MOSTLY &&
           (double)ut_distribution_percentile(&frames->time, 50) >= SHORTEST_REFRESH_NS;
}

/* For how long the threads that feed no GPU ran, in percent of one core. What a software driver
 * may have spent on rendering is left out, and so is polling. */
static double other_threads_load(const struct evidence *found)
{
    const struct ut_thread_times *times = &found->analysis->thread_times;
    const struct ut_process *main = found->analysis->frames.main;
    double load = 0, render_cores = 0;
    for (size_t i = 0; i < times->threads.count; i++) {
        const struct ut_thread_load *thread = times->threads.items[i];
        if (!thread->sampled_ns || (main ? thread->process != main : !thread->process->submits))
            continue;
        double own = 100 * (double)thread->running_ns /
                     (double)UT_MAX(thread->sampled_ns, found->steady.length_ns / 2);
        load += thread->tid == UT_ALL_THREADS ? own : thread->feeds_gpu ? -own : 0;
        render_cores = fmax(render_cores, thread->process->render_cores);
    }
    double busy = percent(ut_steady_activity_ns(found->analysis, &found->steady, UT_GPU_BUSY),
                          found->steady.length_ns);
    return load - render_cores * busy - found->shares.of[UT_HELPER_WAIT];
}

/* Without samples, only scopes can show that the CPU was at work. */
static bool scopes_show_work(const struct evidence *found)
{
    struct ut_hotspot_ranking scopes =
        ut_hotspots_rank(&found->analysis->hotspots, false, found->steady.apart);
    free(scopes.list.items);
    return percent(scopes.self_ns, found->steady.length_ns) >= found->working / 2;
}

static void blame_cpu(const struct evidence *found, struct ut_verdict *verdict)
{
    const double *of = found->shares.of;
    const uint64_t *total_ns = found->analysis->frames.summary.total_ns;
    bool has_waits = total_ns[UT_WAIT_FOR_GPU] || total_ns[UT_WAIT_FOR_DISPLAY];
    verdict->bound = UT_BOUND_CPU;
    if (found->presenting > found->working) {
        verdict->title = "CPU-bound, in presenting";
        add_evidence(verdict, "; that is the window system's work, and not vsync");
    } else if (found->shares.sampled) {
        verdict->title = of[UT_RUNNABLE] > fmax(of[UT_RUNNING], SUBSTANTIAL)
                             ? "CPU-bound, and short of cores"
                             : "CPU-bound";
    } else if (has_waits && scopes_show_work(found)) {
        verdict->title = "CPU-bound";
    } else {
        verdict->title = "Probably CPU-bound";
        add_evidence(verdict, has_waits ? "; the trace does not say whether it ran or slept"
                                        : "; no waits were traced");
        /* A driver's own trace has frames only if the program presents. */
        if (found->steady.frames && !found->analysis->tree.cpu.first_child &&
            found->analysis->frames.main->list != &found->analysis->frames.main->of_threads &&
            keeps_refresh_rate(found->steady.frames))
            add_evidence(verdict, ", and frames keep a display's rate, so it may be vsync");
    }
}

/* For a program that leaves both the GPU and its feeding threads time to spare. */
static void explain_spare_time(const struct evidence *found, struct ut_verdict *verdict)
{
    double others = other_threads_load(found), spare = 100 - found->busy - found->working;
    if (others >= fmax(spare * SATURATED / 100 - NOTICEABLE, NOTICEABLE)) {
        verdict->bound = UT_BOUND_CPU;
        verdict->title = "CPU-bound";
        add_evidence(verdict, ", while other threads used %.0f%% of a core", others);
    } else if (!found->shares.sampled || found->held - found->busy >= SUBSTANTIAL) {
        verdict->title = "Waiting on untraced work";
    } else {
        verdict->bound = UT_BOUND_IDLE;
        verdict->title = "Idle";
        add_evidence(verdict, ", so the program sets its own pace or waits for input");
    }
}

/* The time in which neither the GPU nor the CPU is at work. The medians of uneven frames need not
 * add up, so it is held to what each frame really left over. */
static double spare_time(const struct evidence *found, double cpu)
{
    double spare = 100 - found->busy - cpu;
    if (!found->shares.sampled || !found->steady.frames)
        return spare;
    double own_sleep = fmax(found->shares.of[UT_OWN_SLEEP] - found->stalled, 0);
    return fmin(spare, own_sleep + fmax(found->held - found->busy, 0));
}

static void judge(const struct evidence *found, struct ut_verdict *verdict)
{
    double cpu = found->working + found->presenting;
    /* Where they wait for each other, the GPU and the CPU take turns, and hand-overs take time. */
    double most_spare = found->waiting >= found->busy / 2 ? SUBSTANTIAL : NOTICEABLE;
    if (found->busy < SATURATED && waits_for_display(found)) {
        verdict->bound = UT_BOUND_DISPLAY;
        verdict->title = "Held back by the display";
    } else if (found->busy < SATURATED && cpu < SATURATED && spare_time(found, cpu) >= most_spare) {
        explain_spare_time(found, verdict);
    } else if (found->busy >= fmin(fmax(cpu, 100 - found->busy - most_spare), SATURATED)) {
        verdict->bound = UT_BOUND_GPU;
        verdict->title = "GPU-bound";
    } else {
        blame_cpu(found, verdict);
    }
}

static void state_shares(const struct evidence *found, struct ut_verdict *verdict)
{
    const double *of = found->shares.of;
    const uint64_t *total_ns = found->analysis->frames.summary.total_ns;
    const char *whole = found->steady.startup ? "the run after start-up" : "the run";
    add_evidence(verdict, "the GPU was busy for %.0f%% of %s", found->busy,
                 found->shares.of_a_frame ? "a typical frame" : whole);
    if (of[UT_HELPER_WAIT] > of[UT_WAIT_FOR_GPU] + NOTICEABLE) {
        add_evidence(verdict, "; a helper thread waited %.0f%% for it", of[UT_HELPER_WAIT]);
        if (total_ns[UT_WAIT_FOR_DISPLAY])
            add_evidence(verdict, ", and the CPU %.0f%% to present", of[UT_WAIT_FOR_DISPLAY]);
    } else if (total_ns[UT_WAIT_FOR_GPU] || total_ns[UT_WAIT_FOR_DISPLAY]) {
        add_evidence(verdict, "; the CPU waited %.0f%% for it", of[UT_WAIT_FOR_GPU]);
        if (total_ns[UT_WAIT_FOR_DISPLAY])
            add_evidence(verdict, " and %.0f%% to present", of[UT_WAIT_FOR_DISPLAY]);
    }
    if (found->stalled >= NOTICEABLE)
        add_evidence(verdict, "; submits blocked, and took %.0f%%", of[UT_IN_SUBMITS]);
    if (!found->shares.sampled)
        return;
    add_evidence(verdict, "; the threads that feed it ran %.0f%%", of[UT_RUNNING]);
    if (of[UT_RUNNABLE] >= 0.5)
        add_evidence(verdict, ", queued %.0f%% for a core", of[UT_RUNNABLE]);
    add_evidence(verdict, " and slept %.0f%%", found->asleep);
}

struct ut_verdict ut_find_verdict(const struct ut_analysis *analysis)
{
    struct ut_verdict verdict = {.bound = UT_BOUND_UNKNOWN};
    if (lacks_evidence(analysis, &verdict))
        return verdict;

    struct evidence found = gather(analysis);
    double dropped = dropped_percent(analysis);
    if (dropped > MOST_DROPPED && found.busy < SATURATED) {
        verdict.title = "No verdict";
        add_evidence(&verdict, "%.0f%% of the GPU's ranges were dropped from the trace", dropped);
        return verdict;
    }
    state_shares(&found, &verdict);
    judge(&found, &verdict);
    return verdict;
}
