/* Explains a delay: that of a slow frame beyond a typical one, or the length of start-up. */
#pragma once

#include "analysis/results.h"

enum ut_cause_kind {
    UT_CAUSE_WORK,     /* a hotspot, with all that is inside it */
    UT_CAUSE_RUNNING,  /* the thread ran, outside any scope */
    UT_CAUSE_RUNNABLE, /* it waited for a core */
    UT_CAUSE_ASLEEP,   /* it slept, outside any scope */
    UT_CAUSE_UNTRACED, /* it was outside any scope, and its times are unknown */
    UT_CAUSE_GPU_IDLE, /* for a trace with no threads */
    UT_CAUSE_OTHER,    /* many small differences */
};

struct ut_cause {
    enum ut_cause_kind kind;
    const struct ut_hotspot *hotspot;     /* these two are NULL unless it is work */
    const struct ut_profile_entry *entry; /* may be NULL for work too */
    uint64_t time_ns, typical_ns;
    /* Its part of the delay. That is less than its own excess where it ran beside another cause. */
    uint64_t delay_ns;
};

#define UT_MAX_WORK_CAUSES 5
#define UT_MAX_SYMPTOMS 3

struct ut_causes {
    uint64_t typical_ns, delay_ns;
    /* Their delays add up to `delay_ns`. Work comes first, then waits, then what was not traced. */
    struct ut_cause causes[UT_MAX_WORK_CAUSES + UT_CAUSE_OTHER];
    /* These took longer too, but the causes explain the same time, as GPU work does a wait. */
    struct ut_cause symptoms[UT_MAX_SYMPTOMS];
    size_t count, symptom_count;
};

struct ut_causes ut_find_causes(const struct ut_analysis *analysis,
                                const struct ut_worst_frame *frame);

struct ut_causes ut_find_startup_causes(const struct ut_analysis *analysis,
                                        const struct ut_profile *startup);
