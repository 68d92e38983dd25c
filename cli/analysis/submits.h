/* When recent work was submitted, by which it finds its frame. Zeroed means empty. */
#pragma once

#include "analysis/memory.h"
#include "model/charging.h"

struct ut_submit {
    uint64_t key, time_ns;
    uint32_t round, track;
};

struct ut_submits {
    UT_VECTOR(struct ut_submit) list; /* sorted by key once a round has ended */
    size_t cursor;
    uint32_t round;
    bool unsorted;
};

/* `submission` is as in a span. */
void ut_submits_add(struct ut_submits *submits, uint32_t process, uint32_t submission,
                    uint32_t track, uint64_t time_ns);

/* Makes the round's submits ready to be found, and forgets those of old rounds. */
void ut_submits_end_round(struct ut_submits *submits);

/* NULL where it is unknown. */
const struct ut_submit *ut_submits_find(struct ut_submits *submits, uint32_t process,
                                        uint32_t submission);

/* For a run without frames, which began at `origin_ns` and compiled shaders in these periods: the
 * first submit after start-up. There is at least one submit. It sorts `compiles`. */
struct ut_submit ut_submits_first_steady(const struct ut_submits *submits, uint64_t origin_ns,
                                         struct ut_period *compiles, size_t compile_count);
