/* Summarises each counter: the program's own, and those of the GPU's heaps. */
#pragma once

#include "analysis/moments.h"
#include "analysis/trend.h"
#include "base/intern.h"

enum ut_counter_kind {
    UT_COUNTER_OWN,
    UT_COUNTER_HEAP,
    UT_COUNTER_BUDGET,
};

/* The figures are those of the selected samples. */
struct ut_counter {
    struct ut_text name; /* without the prefix of a heap or a budget */
    struct ut_process *process;
    enum ut_counter_kind kind;
    uint64_t count;
    double least, most, sum;
    uint64_t most_ns; /* when it first had that value */
    /* The last value before or in the selection. Where `count` is 0, it held all through. */
    double last;
    bool has_value;
    struct ut_trend trend;

    /* For a heap. */
    struct ut_counter *budget; /* may have no value */
    double budget_at_most;     /* 0 where it is unknown */
    bool was_over_budget;
    struct ut_trend *steady_trend;
};

/* Zeroed means empty. */
struct ut_counters {
    UT_VECTOR(struct ut_counter *) list; /* in the order of their first samples */
    bool overflowed;                     /* there were more, which are left out */
    struct ut_map by_name;
    struct ut_intern names;
    UT_VECTOR(struct ut_counter_sample) samples[2]; /* of this round and the last */
};

/* Takes a COUNTER event. */
void ut_counters_add(struct ut_counters *counters, struct ut_process *process,
                     const struct ut_event *event);

/* Tallies the samples of the round before, once its spans have been. */
void ut_counters_end_round(struct ut_counters *counters, const struct ut_moments *moments);

/* Bytes a second, if the heap's use was still growing when the GPU's work ended; otherwise 0. */
double ut_heap_growth(const struct ut_counter *heap);

void ut_counters_fini(struct ut_counters *counters);
