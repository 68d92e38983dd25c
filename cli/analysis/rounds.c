#include "analysis/rounds.h"

#include "base/copy_number.h"

#define MAX_COMPILES 65536

static void tally_scope(struct ut_threads *threads, struct ut_span *span, uint32_t detail)
{
    ut_tally_add_scope(&UT_CONTAINER_OF(threads, struct ut_rounds, threads)->tally, span, detail);
}

static void offer_frame(void *context, const struct ut_frame *frame)
{
    struct ut_analysis *analysis = context;
    if (!frame->startup)
        ut_worst_offer(&analysis->worst, frame);
}

static void observe_frame(void *context, const struct ut_frame *frame)
{
    struct ut_observer *observer = ((struct ut_analysis *)context)->options.observer;
    if (observer && observer->frame)
        observer->frame(observer, frame);
}

void ut_rounds_init(struct ut_rounds *rounds, struct ut_analysis *analysis)
{
    *rounds = (struct ut_rounds){
        .analysis = analysis,
        .first_scope_end_ns = UINT64_MAX,
        .threads = {.tree = &analysis->tree, .finished = tally_scope},
    };
    ut_tally_init(&rounds->tally, analysis);
    analysis->frames.admitted = offer_frame;
    analysis->frames.retired = observe_frame;
    analysis->frames.context = analysis;
}

void ut_rounds_add_compile(struct ut_rounds *rounds, struct ut_period period)
{
    if (rounds->compiles.count < MAX_COMPILES)
        *UT_PUSH(rounds->compiles) = period;
}

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a + UT_MIN(b, UINT64_MAX - a);
}

/* Times count from the earliest event of the first round. */
static void select_from_origin(struct ut_analysis *analysis)
{
    const struct ut_analysis_options *options = &analysis->options;
    analysis->origin_ns = analysis->frames.processes.count ? UINT64_MAX : 0;
    for (size_t i = 0; i < analysis->frames.processes.count; i++)
        analysis->origin_ns =
            UT_MIN(analysis->origin_ns, analysis->frames.processes.items[i]->first_ns);
    analysis->frames.selection = (struct ut_selection){
        .first_frame = options->first_frame,
        .last_frame = options->last_frame,
        .first_ns = options->from_ns ? add_saturating(analysis->origin_ns, options->from_ns) : 0,
        .last_ns = options->until_ns == UINT64_MAX
                       ? UINT64_MAX
                       : add_saturating(analysis->origin_ns, options->until_ns - 1),
    };
}

/* GPU work that is running at `time_ns` was submitted before it, and may run for long. */
static uint64_t end_of_running_work_ns(const struct ut_rounds *rounds, uint64_t time_ns)
{
    uint64_t end_ns = time_ns;
    for (size_t list = 0; list < UT_COUNT(rounds->ranges); list++) {
        for (size_t i = 0; i < rounds->ranges[list].spans.count; i++) {
            const struct ut_span *span = &rounds->ranges[list].spans.items[i];
            if (span->busy && span->charged_from_ns < time_ns)
                end_ns = UT_MAX(end_ns, span->end_ns);
        }
    }
    return end_ns;
}

static bool is_first_submission(uint32_t submission)
{
    return submission % UT_SUBMISSION_IDS_PER_COPY <= 1;
}

/* A recording that lacks a program's first submit began in the middle of its run. Scopes from
 * before it may reach into it, so it is complete only from its first submit, range or end of a
 * scope. Returns that time, or 0 for any other recording. */
static uint64_t late_beginning_ns(const struct ut_rounds *rounds)
{
    const struct ut_submits *submits = &rounds->tally.submits;
    uint64_t first_ns = UINT64_MAX;
    for (size_t i = 0; i < submits->list.count; i++) {
        if (is_first_submission((uint32_t)submits->list.items[i].key))
            return 0;
        first_ns = UT_MIN(first_ns, submits->list.items[i].time_ns);
    }
    for (size_t list = 0; list < UT_COUNT(rounds->ranges); list++) {
        for (size_t i = 0; i < rounds->ranges[list].spans.count; i++) {
            const struct ut_span *span = &rounds->ranges[list].spans.items[i];
            if (!submits->list.count && is_first_submission(span->submission))
                return 0;
            first_ns = UT_MIN(first_ns, span->start_ns);
        }
    }
    return first_ns == UINT64_MAX ? 0 : UT_MIN(first_ns, rounds->first_scope_end_ns);
}

static void find_frameless_startup(struct ut_rounds *rounds, struct ut_profile *startup)
{
    startup->start_ns = startup->end_ns = late_beginning_ns(rounds);
    if (startup->end_ns || !rounds->tally.submits.list.count)
        return;
    const uint64_t origin_ns = rounds->analysis->origin_ns;
    struct ut_submit first = ut_submits_first_steady(
        &rounds->tally.submits, origin_ns, rounds->compiles.items, rounds->compiles.count);
    startup->start_ns = UT_MIN(origin_ns, first.time_ns);
    startup->end_ns = end_of_running_work_ns(rounds, first.time_ns);
    startup->track = first.track;
    ut_tally_move_to_startup(&rounds->tally, startup);
}

/* Start-up ends with the first frames. As long as there are none, it ends by the submits. */
static void admit_frames(struct ut_rounds *rounds)
{
    struct ut_analysis *analysis = rounds->analysis;
    bool had_frames = analysis->frames.busiest;
    ut_frames_admit(&analysis->frames);
    if (had_frames)
        return;

    struct ut_profile *frameless = &analysis->frameless_startup;
    if (analysis->frames.busiest) {
        frameless->end_ns = 0;
        if (analysis->frames.busiest->figures)
            ut_tally_move_to_startup(&rounds->tally, &analysis->frames.busiest->figures->startup);
    } else if (!frameless->end_ns) {
        find_frameless_startup(rounds, frameless);
    }
}

static void end_round(struct ut_rounds *rounds, bool is_last)
{
    struct ut_analysis *analysis = rounds->analysis;
    if (!rounds->number)
        select_from_origin(analysis);
    ut_decide_levels(analysis, rounds->ranges, UT_COUNT(rounds->ranges));
    ut_submits_end_round(&rounds->tally.submits);
    admit_frames(rounds);

    struct ut_span_list *older = &rounds->ranges[++rounds->number % 2];
    for (size_t i = 0; i < older->spans.count; i++)
        ut_tally_add_range(&rounds->tally, &older->spans.items[i]);
    older->spans.count = 0;
    ut_tally_end_ranges(&rounds->tally, is_last);
    ut_threads_advance(&rounds->threads);
    const struct ut_moments moments = ut_tally_moments(&rounds->tally);
    ut_counters_end_round(&analysis->counters, &moments);
    ut_allocations_end_round(&analysis->allocations, &moments);
    ut_tally_end_round(&rounds->tally);
    ut_frames_retire_old(&analysis->frames);
}

void ut_rounds_advance(struct ut_rounds *rounds)
{
    end_round(rounds, false);
}

void ut_rounds_fini(struct ut_rounds *rounds)
{
    rounds->tally.all_marked = true;
    end_round(rounds, false);
    end_round(rounds, true);
    ut_frames_retire_all(&rounds->analysis->frames);
    ut_tally_fini(&rounds->tally);

    ut_threads_fini(&rounds->threads);
    free(rounds->ranges[0].spans.items);
    free(rounds->ranges[1].spans.items);
    free(rounds->compiles.items);
}
