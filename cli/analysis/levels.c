#include "analysis/levels.h"

#include "analysis/memory.h"

/* A program's own ranges are counted where they cover this much of the work beneath them. */
#define LEAST_COVERED_PERCENT 50

/* Two levels with true clocks describe different work where they overlap less than this. */
#define LEAST_OVERLAP_PERCENT 25

/* An estimated clock may put the same work anywhere, so equal totals count too, by this much. */
#define WEIGHT_OF_EQUAL_TOTALS 0.1

/* The sets that one of the process's queues may be in. */
enum set {
    PROGRAM = 1 << UT_LEVEL_PROGRAM,
    INTERPOSER = 1 << UT_LEVEL_INTERPOSER,
    DRIVER = 1 << UT_LEVEL_DRIVER,
    DESCRIBED = 1 << UT_LEVEL_COUNT,
    MATCHING = DESCRIBED << 1, /* the program's queue whose partners are being sought */
    PARTNER = DESCRIBED << 2,  /* those that it has so far */
};

struct sample {
    struct ut_analysis *analysis;
    uint8_t *sets; /* for each track; 0 unless it is the process's, and has work in the lists */
    const struct ut_span_list *lists;
    size_t count;
};

static int compare_periods(const void *left, const void *right)
{
    const struct ut_period *a = left, *b = right;
    return (a->from_ns > b->from_ns) - (a->from_ns < b->from_ns);
}

/* For how long any queue in these sets was busy. Sets `*estimated` if one of their clocks is. */
static double busy_ns(const struct sample *sample, unsigned sets, bool *estimated)
{
    UT_VECTOR(struct ut_period) periods = {0};
    for (const struct ut_span_list *list = sample->lists; list != sample->lists + sample->count;
         list++) {
        for (size_t i = 0; i < list->spans.count; i++) {
            const struct ut_span *span = &list->spans.items[i];
            if (span->busy && sample->sets[span->track] & sets) {
                *UT_PUSH(periods) = (struct ut_period){span->start_ns, span->end_ns};
                *estimated |= sample->analysis->tracks.items[span->track].clock_estimated;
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

/* The share of their time in which both MATCHING and PARTNER are busy. */
static double likeness(const struct sample *sample)
{
    bool estimated = false;
    double a_ns = busy_ns(sample, MATCHING, &estimated),
           b_ns = busy_ns(sample, PARTNER, &estimated);
    double either_ns = busy_ns(sample, MATCHING | PARTNER, &estimated);
    if (!either_ns)
        return 0;
    return (a_ns + b_ns - either_ns) / either_ns +
           (estimated ? WEIGHT_OF_EQUAL_TOTALS * UT_MIN(a_ns, b_ns) / UT_MAX(a_ns, b_ns) : 0);
}

/* Makes a partner of the queue of `base` that raises `*best` most. Returns false if none does. */
static bool add_partner(const struct sample *sample, unsigned base, double *best)
{
    uint8_t *chosen = NULL;
    for (uint8_t *sets = sample->sets; sets != sample->sets + sample->analysis->tracks.count;
         sets++) {
        if (!(*sets & base) || *sets & PARTNER)
            continue;
        *sets |= PARTNER;
        const double value = likeness(sample);
        *sets &= (uint8_t)~PARTNER;
        if (value > *best) {
            *best = value;
            chosen = sets;
        }
    }
    if (chosen) {
        *chosen |= PARTNER | DESCRIBED;
        sample->analysis->tracks.items[chosen - sample->sets].is_described = true;
    }
    return chosen != NULL;
}

/* Other queues may be busy at the same time, so each of the program's gets only those that together
 * are most like it. */
static void find_described(const struct sample *sample, unsigned base)
{
    const size_t count = sample->analysis->tracks.count;
    for (size_t own = 0; own < count; own++) {
        if (!(sample->sets[own] & PROGRAM))
            continue;
        sample->sets[own] |= MATCHING;
        for (double best = 0; add_partner(sample, base, &best);)
            continue;
        for (size_t i = 0; i < count; i++)
            sample->sets[i] &= (uint8_t) ~(MATCHING | PARTNER);
    }
}

/* The interposer sees all of the work, under the program's labels, so it gives the busy time. The
 * program's own ranges have the names that its author knows best, so they are counted where they
 * cover most of the queues that they describe. */
static void decide(const struct sample *sample, struct ut_process *process, unsigned base)
{
    process->repeating_levels = process->levels_not_busy = 0;
    bool covers, any_described = false;
    for (size_t i = 0; i < sample->analysis->tracks.count; i++)
        any_described |= (sample->sets[i] & DESCRIBED) != 0;
    if (base == INTERPOSER && process->levels & DRIVER &&
        (process->is_translated || repeats(sample, DRIVER, base, &covers)))
        process->repeating_levels = process->levels_not_busy = DRIVER;
    if (process->levels & PROGRAM &&
        repeats(sample, PROGRAM, any_described ? DESCRIBED : base, &covers)) {
        process->repeating_levels |= covers ? base : PROGRAM;
        process->levels_not_busy |= PROGRAM;
    }
}

/* Puts each queue into its level's set. Returns whether one has work for the first time. */
static bool find_queues(const struct sample *sample, const struct ut_process *process)
{
    bool has_new = false;
    for (size_t list = 0; list < sample->count; list++) {
        for (size_t i = 0; i < sample->lists[list].spans.count; i++) {
            const struct ut_span *span = &sample->lists[list].spans.items[i];
            struct ut_track_info *track = &sample->analysis->tracks.items[span->track];
            if (span->busy && track->process == process) {
                sample->sets[span->track] = (uint8_t)(1u << track->level);
                has_new |= !track->is_compared;
                track->is_compared = true;
            }
        }
    }
    return has_new;
}

void ut_decide_levels(struct ut_analysis *analysis, const struct ut_span_list *lists, size_t count)
{
    for (size_t i = 0; i < analysis->frames.processes.count; i++) {
        struct ut_process *process = analysis->frames.processes.items[i];
        const bool has_gained_level = process->levels != process->levels_decided;
        process->levels_decided = process->levels;
        if (__builtin_popcount(process->levels) < 2 ||
            !(has_gained_level || process->levels & PROGRAM))
            continue;
        const unsigned base = process->levels & INTERPOSER ? INTERPOSER : DRIVER;
        const struct sample sample = {analysis, ut_must(calloc(analysis->tracks.count, 1)), lists,
                                      count};
        if (find_queues(&sample, process) || has_gained_level)
            find_described(&sample, base);
        if (has_gained_level)
            decide(&sample, process, base);
        free(sample.sets);
    }
}
