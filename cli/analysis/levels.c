#include "analysis/levels.h"

/* A program's own ranges are counted where they cover this much of the work beneath them. */
#define LEAST_COVERED_PERCENT 50

/* Two levels with true clocks describe different work where they overlap less than this. */
#define LEAST_OVERLAP_PERCENT 25

struct sample {
    const struct ut_analysis *analysis;
    const struct ut_process *process;
    const struct ut_span_list *lists;
    size_t count;
};

static int compare_periods(const void *left, const void *right)
{
    const struct ut_period *a = left, *b = right;
    return (a->from_ns > b->from_ns) - (a->from_ns < b->from_ns);
}

/* For how long any of these levels was busy. Sets `*estimated` if one of their clocks is. */
static double busy_ns(const struct sample *sample, unsigned levels, bool *estimated)
{
    UT_VECTOR(struct ut_period) periods = {0};
    for (const struct ut_span_list *list = sample->lists; list != sample->lists + sample->count;
         list++) {
        for (size_t i = 0; i < list->spans.count; i++) {
            const struct ut_span *span = &list->spans.items[i];
            const struct ut_track_info *track = &sample->analysis->tracks.items[span->track];
            if (span->busy && track->process == sample->process && levels >> track->level & 1) {
                *UT_PUSH(periods) = (struct ut_period){span->start_ns, span->end_ns};
                *estimated |= track->clock_estimated;
            }
        }
    }
    if (periods.count)
        qsort(periods.items, periods.count, sizeof(struct ut_period), compare_periods);
    uint64_t sum_ns = 0, until_ns = 0;
    for (size_t i = 0; i < periods.count; i++) {
        uint64_t from_ns = UT_MAX(periods.items[i].from_ns, until_ns);
        until_ns = UT_MAX(periods.items[i].until_ns, until_ns);
        sum_ns += until_ns - from_ns;
    }
    free(periods.items);
    return (double)sum_ns;
}

/* Whether `level` describes the work of `base`. If so, `*covers` says whether most of it. */
static bool repeats(const struct sample *sample, unsigned level, unsigned base, bool *covers)
{
    bool estimated = false;
    double own_ns = busy_ns(sample, level, &estimated), base_ns = busy_ns(sample, base, &estimated);
    double overlap_ns = own_ns + base_ns - busy_ns(sample, level | base, &estimated);
    *covers = own_ns && 100 * own_ns >= LEAST_COVERED_PERCENT * base_ns;
    return estimated || 100 * overlap_ns >= LEAST_OVERLAP_PERCENT * UT_MIN(own_ns, base_ns);
}

/* The interposer sees all of the work, under the program's labels, so it gives the busy time. The
 * program's own ranges have the names that its author knows best, so they are counted where they
 * cover most of that. */
static void decide(const struct sample *sample, struct ut_process *process)
{
    const unsigned program = 1u << UT_LEVEL_PROGRAM, interposer = 1u << UT_LEVEL_INTERPOSER;
    const unsigned driver = 1u << UT_LEVEL_DRIVER;
    unsigned base = process->levels & interposer ? interposer : driver;
    process->repeating_levels = process->levels_not_busy = 0;

    bool covers;
    if (base == interposer && process->levels & driver &&
        (process->is_translated || repeats(sample, driver, base, &covers)))
        process->repeating_levels = process->levels_not_busy = driver;
    if (process->levels & program && repeats(sample, program, base, &covers)) {
        process->repeating_levels |= covers ? base : program;
        process->levels_not_busy |= program;
    }
}

void ut_decide_levels(struct ut_analysis *analysis, const struct ut_span_list *lists, size_t count)
{
    for (size_t i = 0; i < analysis->frames.processes.count; i++) {
        struct ut_process *process = analysis->frames.processes.items[i];
        if (process->levels != process->levels_decided && __builtin_popcount(process->levels) > 1)
            decide(&(struct sample){analysis, process, lists, count}, process);
        process->levels_decided = process->levels;
    }
}
