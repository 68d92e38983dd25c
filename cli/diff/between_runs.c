/* A run is the unit: nothing that happens inside one counts as independent evidence. The mean sees
 * every kind of change, but other load on the machine blurs it. So two more estimates stand in
 * where the mean cannot tell. */
#include "diff/between_runs.h"

#include "analysis/memory.h"

/* With fewer, comparing pair by pair costs more degrees of freedom than it gains. */
#define LEAST_PAIRS 6

/* The fastest steps are this part of all. The very fastest are left out of them, since a few lucky
 * steps vary more than the undisturbed ones do. */
#define FASTEST_PART 0.1
#define LUCKY_PART 0.02

/* They are taken from each of up to this many stretches of the run, so that every scene counts. */
#define MAX_STRETCHES 8
#define VALUES_PER_STRETCH 100

/* Another estimate replaces a mean that shows nothing where its interval is this much narrower. */
#define LEAST_GAIN 1.5

/* A mean that rose by this part of its margin may show a change in only some steps. */
#define SUSPECT_PART 0.33

/* One run against two tells so little of the noise that Student's interval would hide a hundredfold
 * change. So runs are taken to differ by no more than this multiple of what those two do, or by
 * this deviation if that is more. */
#define MAX_DEVIATION_FACTOR 3
#define MAX_DEVIATION 0.1

typedef UT_VECTOR(double) values_t;

/* One value for each run, by side. */
struct run_values {
    values_t sides[2];
    bool paired;
};

static void free_values(struct run_values *values)
{
    free(values->sides[UT_BEFORE].items);
    free(values->sides[UT_AFTER].items);
}

static double mean_of(const values_t *values)
{
    return ut_sum(values->items, values->count) / (double)values->count;
}

/* Student's margin for the difference of the two sides' means. Overwrites the values. */
static double student_margin(struct run_values *values, struct ut_risk *risk)
{
    values_t *before = &values->sides[UT_BEFORE], *after = &values->sides[UT_AFTER];
    double counts[] = {(double)before->count, (double)after->count};
    if (values->paired) {
        for (size_t i = 0; i < after->count; i++)
            after->items[i] -= before->items[i];
        return ut_critical_value(risk, counts[0] - 1) *
               sqrt(ut_sum_of_squares(after->items, after->count) / (counts[0] - 1) / counts[0]);
    }
    double degrees = counts[0] + counts[1] - 2;
    double squares = ut_sum_of_squares(before->items, before->count) +
                     ut_sum_of_squares(after->items, after->count);
    double deviation = sqrt(squares / degrees);
    double spread = ut_critical_value(risk, degrees) * deviation;
    if (degrees == 1)
        spread = fmin(spread, ut_critical_value(risk, UT_MAX_DEGREES) *
                                  fmax(MAX_DEVIATION_FACTOR * deviation, MAX_DEVIATION));
    return spread * sqrt(1 / counts[0] + 1 / counts[1]);
}

static bool are_paired(const struct ut_measures *measures, const struct ut_run_context *context)
{
    return context->alternated && measures->counts[UT_BEFORE] >= LEAST_PAIRS &&
           measures->counts[UT_BEFORE] == measures->counts[UT_AFTER];
}

static bool is_in_every_run(const struct ut_measures *measures)
{
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t run = 0; run < measures->counts[side]; run++) {
            if (ut_measure_value(&measures->runs[side][run]) <= 0)
                return false;
        }
    }
    return true;
}

/* For work that some runs lack, which has no logarithm there. */
static struct ut_estimate estimate_arithmetic_mean(const struct ut_measures *measures,
                                                   struct ut_risk *risk)
{
    struct run_values values = {0};
    double means_ns[2];
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        values_t *list = &values.sides[side];
        for (size_t run = 0; run < measures->counts[side]; run++)
            *UT_PUSH(*list) = ut_measure_value(&measures->runs[side][run]);
        means_ns[side] = mean_of(list);
        for (size_t run = 0; run < list->count; run++)
            list->items[run] /= means_ns[side];
    }
    double margin = means_ns[0] > 0 && means_ns[1] > 0 ? student_margin(&values, risk) : INFINITY;
    free_values(&values);
    return (struct ut_estimate){means_ns[UT_BEFORE], means_ns[UT_AFTER], margin, UT_BASIS_MEAN};
}

/* Compares the geometric means of the runs, since a machine's noise multiplies. */
static struct ut_estimate estimate_mean(const struct ut_measures *measures,
                                        const struct ut_run_context *context, enum ut_basis basis,
                                        struct ut_risk *risk)
{
    struct run_values values = {.paired = are_paired(measures, context)};
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t run = 0; run < measures->counts[side]; run++)
            *UT_PUSH(values.sides[side]) =
                log(ut_measure_value(&measures->runs[side][run])) -
                (basis == UT_BASIS_RELATIVE ? context->slowness[side][run] : 0);
    }
    struct ut_estimate estimate = {exp(mean_of(&values.sides[UT_BEFORE])),
                                   exp(mean_of(&values.sides[UT_AFTER])), 0, basis};
    estimate.margin = student_margin(&values, risk);
    free_values(&values);
    return estimate;
}

struct block {
    double ns;
    uint32_t run, stretch;
};

typedef UT_VECTOR(struct block) blocks_t;

static int compare_blocks(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    if (a->stretch != b->stretch)
        return a->stretch < b->stretch ? -1 : 1;
    return (a->ns > b->ns) - (a->ns < b->ns);
}

/* How all runs are cut. Their blocks must be equally long, since longer ones vary less. */
struct cut {
    unsigned shift;
    size_t stretches; /* 0 where the fastest steps cannot be compared */
};

static size_t blocks_in(const struct ut_measure *measure, unsigned shift)
{
    return (size_t)UT_MIN((measure->steps.end - measure->steps.first) >> shift, UT_MAX_BLOCKS);
}

static struct cut choose_cut(const struct ut_measures *measures)
{
    struct cut cut = {.stretches = MAX_STRETCHES};
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        for (size_t run = 0; run < measures->counts[side]; run++) {
            const struct ut_measure *measure = &measures->runs[side][run];
            /* If the number of calls differs, the fastest calls of the two sides are not the same
             * work. */
            if (!measure->blocks || fabs(measure->scale / measures->runs[0]->scale - 1) > 0.01)
                return (struct cut){0};
            cut.shift = UT_MAX(cut.shift, measure->blocks->shift);
        }
    }
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        size_t runs = measures->counts[side];
        for (size_t run = 0; run < runs; run++) {
            size_t blocks = runs < 3 ? 0 : blocks_in(&measures->runs[side][run], cut.shift);
            size_t wanted = UT_MAX(blocks * runs / VALUES_PER_STRETCH, 1);
            cut.stretches = UT_MIN(cut.stretches, UT_MIN(wanted, blocks));
        }
    }
    return cut;
}

/* The blocks of all of a side's runs, by stretch and then fastest first. */
static blocks_t pool_blocks(const struct ut_measure *runs, size_t run_count, struct cut cut)
{
    blocks_t pool = {0};
    for (size_t run = 0; run < run_count; run++) {
        double means_ns[UT_MAX_BLOCKS];
        size_t count = blocks_in(&runs[run], cut.shift);
        ut_blocks_resample(runs[run].blocks, runs[run].steps, means_ns, count);
        for (size_t i = 0; i < count; i++)
            *UT_PUSH(pool) = (struct block){means_ns[i] * runs[run].scale, (uint32_t)run,
                                            (uint32_t)(i * cut.stretches / count)};
    }
    if (pool.count)
        qsort(pool.items, pool.count, sizeof(*pool.items), compare_blocks);
    return pool;
}

/* The mean of each stretch's fastest blocks, averaged over the stretches, without one run. */
static double fastest_mean(const blocks_t *pool, size_t stretches, size_t run_left_out)
{
    double sum_ns = 0;
    for (size_t first = 0, end = 0; first < pool->count; first = end) {
        size_t count = 0;
        for (; end < pool->count && pool->items[end].stretch == pool->items[first].stretch; end++)
            count += pool->items[end].run != run_left_out;
        /* A block that lies partly between these ranks counts in part. */
        double from = LUCKY_PART * (double)count, until = FASTEST_PART * (double)count, rank = 0;
        for (size_t i = first; i < end && rank < until; i++) {
            if (pool->items[i].run == run_left_out)
                continue;
            double inside = fmax(fmin(rank + 1, until) - fmax(rank, from), 0);
            sum_ns += pool->items[i].ns * inside / (until - from);
            rank++;
        }
    }
    return sum_ns / (double)stretches;
}

/* Adds up the jackknife's variance, and the fourth powers that tell how many runs it rests on. */
static void add_jackknife(const values_t *without_run, double *variance, double *fourth_powers)
{
    double count = (double)without_run->count, mean = mean_of(without_run);
    for (size_t i = 0; i < without_run->count; i++) {
        double part = pow(without_run->items[i] - mean, 2) * (count - 1) / count;
        *variance += part;
        *fourth_powers += part * part;
    }
}

/* `values` holds each side's result without each run in turn. If a lucky run or two supply all the
 * fastest steps, the degrees of freedom (Satterthwaite's) are few and the interval is wide. */
static double jackknife_margin(struct run_values *values, struct ut_risk *risk)
{
    values_t *before = &values->sides[UT_BEFORE], *after = &values->sides[UT_AFTER];
    double variance = 0, fourth_powers = 0, most_degrees = (double)after->count - 1;
    if (values->paired) {
        for (size_t i = 0; i < after->count; i++)
            after->items[i] -= before->items[i];
    } else {
        add_jackknife(before, &variance, &fourth_powers);
        most_degrees += (double)before->count - 1;
    }
    add_jackknife(after, &variance, &fourth_powers);
    if (!isfinite(variance) || fourth_powers == 0)
        return isfinite(variance) ? 0 : INFINITY;
    double degrees = fmin(3 * variance * variance / fourth_powers, most_degrees);
    return ut_critical_value(risk, degrees) * sqrt(variance);
}

/* Other load only ever adds time, so the fastest steps of all runs are nearest to the truth. */
static struct ut_estimate estimate_fastest(const struct ut_measures *measures,
                                           const struct ut_run_context *context,
                                           struct ut_risk *risk)
{
    struct cut cut = choose_cut(measures);
    if (!cut.stretches)
        return (struct ut_estimate){.margin = INFINITY};
    struct run_values values = {.paired = are_paired(measures, context)};
    double fastest_ns[2];
    for (enum ut_side side = UT_BEFORE; side <= UT_AFTER; side++) {
        blocks_t pool = pool_blocks(measures->runs[side], measures->counts[side], cut);
        fastest_ns[side] = fastest_mean(&pool, cut.stretches, SIZE_MAX);
        for (size_t run = 0; run < measures->counts[side]; run++)
            *UT_PUSH(values.sides[side]) = log(fastest_mean(&pool, cut.stretches, run));
        free(pool.items);
    }
    double margin = jackknife_margin(&values, risk);
    free_values(&values);
    return (struct ut_estimate){fastest_ns[UT_BEFORE], fastest_ns[UT_AFTER], margin,
                                UT_BASIS_FASTEST};
}

/* Work also falls behind the rest when the rest gets faster. So this counts only where the mean
 * itself moved at least half as far. */
static struct ut_estimate estimate_relative(const struct ut_measures *measures,
                                            const struct ut_run_context *context,
                                            const struct ut_estimate *mean, struct ut_risk *risk)
{
    if (!context->slowness[UT_BEFORE])
        return (struct ut_estimate){.margin = INFINITY};
    struct ut_estimate relative = estimate_mean(measures, context, UT_BASIS_RELATIVE, risk);
    double change = ut_estimate_log_ratio(&relative), mean_change = ut_estimate_log_ratio(mean);
    if (!ut_estimate_is_significant(&relative) || mean_change / change < 0.5)
        return (struct ut_estimate){.margin = INFINITY};
    relative.before_ns = mean->before_ns;
    relative.after_ns = mean->before_ns * exp(change);
    return relative;
}

struct ut_estimate ut_estimate_between_runs(const struct ut_measures *measures,
                                            const struct ut_run_context *context,
                                            struct ut_risk *risk)
{
    if (!is_in_every_run(measures))
        return estimate_arithmetic_mean(measures, risk);
    struct ut_estimate mean = estimate_mean(measures, context, UT_BASIS_MEAN, risk);
    if (ut_estimate_is_significant(&mean))
        return mean;
    struct ut_estimate fastest = estimate_fastest(measures, context, risk);
    /* The fastest steps miss a change in the others, so they cannot clear a suspect mean. */
    if (ut_estimate_log_ratio(&mean) > SUSPECT_PART * mean.margin &&
        ut_estimate_log_ratio(&fastest) <= fastest.margin)
        fastest.margin = INFINITY;
    if (ut_estimate_is_significant(&fastest))
        return fastest;
    struct ut_estimate relative = estimate_relative(measures, context, &mean, risk);
    if (ut_estimate_is_significant(&relative))
        return relative;
    return fastest.margin * LEAST_GAIN < mean.margin ? fastest : mean;
}
