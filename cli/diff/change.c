#include "diff/change.h"

/* Where several processes have frames, all work counts towards those of the main one. */
static struct ut_measure per_frame_measure(const struct ut_run *run, const struct ut_sample *sample,
                                           struct ut_steps steps)
{
    double count = (double)(steps.end - steps.first);
    return (struct ut_measure){
        .blocks = &sample->by_frame,
        .steps = steps,
        .calls = sample->steady.calls,
        .longest_call_ns = sample->steady.longest_ns,
        .mean_ns = (double)sample->steady.ns / count,
        .scale = count / (double)run->main.count,
    };
}

static struct ut_measure per_call_measure(const struct ut_sample *sample, bool as_total)
{
    return (struct ut_measure){
        .blocks = &sample->by_call,
        .steps = {0, sample->whole.calls},
        .calls = sample->whole.calls,
        .longest_call_ns = sample->whole.longest_ns,
        .mean_ns = (double)sample->whole.ns / (double)sample->whole.calls,
        .scale = as_total ? (double)sample->whole.calls : 1,
    };
}

static struct ut_measure single_value(double ns)
{
    return (struct ut_measure){.calls = 1, .mean_ns = ns, .scale = 1};
}

static struct ut_measure figure_measure(enum ut_figure figure, const struct ut_run *run)
{
    switch (figure) {
    case UT_FRAME_TIME:
        return per_frame_measure(run, &run->main.time, (struct ut_steps){0, run->main.count});
    case UT_FRAME_GPU_BUSY:
        return per_frame_measure(run, &run->main.gpu_busy, (struct ut_steps){0, run->main.count});
    case UT_FRAME_TAIL:
        return single_value((double)run->frame_p99_ns);
    case UT_SUBMISSION_TAIL:
        return single_value((double)run->submission_p99_ns);
    default:
        return single_value((double)(figure == UT_GPU_TOTAL ? run->gpu_ns : run->cpu_ns));
    }
}

struct ut_measures ut_change_measures(const struct ut_change *change, const struct ut_runs *runs,
                                      bool per_frame)
{
    struct ut_measures measures;
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        size_t count = measures.counts[side] = runs->sides[side].count;
        struct ut_measure *list = measures.runs[side] = ut_must(calloc(count, sizeof(*list)));
        for (size_t i = 0; i < count; i++) {
            const struct ut_run *run = runs->sides[side].items[i];
            const struct ut_sample *sample =
                change->works[side] ? ut_work_sample(change->works[side], side, i) : NULL;
            if (change->kind == UT_ROW_FIGURE)
                list[i] = figure_measure(change->figure, run);
            else if (sample && per_frame)
                list[i] = per_frame_measure(run, sample, run->steady);
            else if (sample)
                list[i] = per_call_measure(sample, change->kind == UT_ROW_HOTSPOT);
        }
    }
    return measures;
}

void ut_measures_fini(struct ut_measures *measures)
{
    free(measures->runs[UT_BEFORE]);
    free(measures->runs[UT_AFTER]);
}

/* Work that only one side has. */
struct unmatched {
    const struct ut_work *work;
    enum ut_side side;
    uint64_t first_ns; /* when it first ran */
};

static bool find_first_time(const struct ut_runs *runs, const struct ut_work *work,
                            enum ut_side side, uint64_t *first_ns)
{
    for (size_t run = 0; run < runs->sides[side].count; run++) {
        const struct ut_sample *sample = ut_work_sample(work, side, run);
        if (sample) {
            *first_ns = sample->first_ns;
            return true;
        }
    }
    return false;
}

static int compare_unmatched(const void *left, const void *right)
{
    const struct unmatched *a = left, *b = right;
    if (a->work->loose_key != b->work->loose_key)
        return a->work->loose_key < b->work->loose_key ? -1 : 1;
    if (a->side != b->side)
        return a->side < b->side ? -1 : 1;
    if (a->first_ns != b->first_ns)
        return a->first_ns < b->first_ns ? -1 : 1;
    return a->work->index < b->work->index ? -1 : 1;
}

static void add_change(ut_changes *changes, const struct ut_work *before,
                       const struct ut_work *after)
{
    *UT_PUSH(*changes) =
        (struct ut_change){.kind = after->kind, .works = {before, after}, .gpu = after->gpu};
}

/* `group` differs only in hashes: first the work that is gone, then the new. Where there is as much
 * of one as of the other, they are paired in the order in which they ran. Otherwise a pairing would
 * be a guess. */
static void add_group(ut_changes *changes, const struct unmatched *group, size_t count)
{
    size_t gone = 0;
    while (gone < count && group[gone].side == UT_BEFORE)
        gone++;
    bool pairs = 2 * gone == count;
    for (size_t i = 0; i < (pairs ? gone : count); i++)
        add_change(changes, group[i].work, group[pairs ? gone + i : i].work);
}

void ut_changes_add_works(ut_changes *changes, const struct ut_runs *runs, enum ut_row_kind kind)
{
    UT_VECTOR(struct unmatched) list = {0};
    for (size_t i = 0; i < runs->works.count; i++) {
        const struct ut_work *work = runs->works.items[i];
        if (work->kind != kind)
            continue;
        uint64_t first_ns = 0;
        bool before = find_first_time(runs, work, UT_BEFORE, &first_ns);
        bool after = find_first_time(runs, work, UT_AFTER, &first_ns);
        if (before && after)
            add_change(changes, work, work);
        else
            *UT_PUSH(list) = (struct unmatched){work, after ? UT_AFTER : UT_BEFORE, first_ns};
    }
    if (list.count)
        qsort(list.items, list.count, sizeof(*list.items), compare_unmatched);
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        uint64_t key = list.items[first].work->loose_key;
        while (end < list.count && list.items[end].work->loose_key == key)
            end++;
        add_group(changes, list.items + first, end - first);
    }
    free(list.items);
}
