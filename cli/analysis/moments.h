/* Says where a point in time lies in the run, for events that have no duration. */
#pragma once

#include "analysis/frames.h"

enum ut_moment {
    UT_BEFORE_SELECTION,
    UT_STEADY_MOMENT,
    UT_SELECTED_MOMENT, /* in start-up, or after the last frame */
    UT_AFTER_SELECTION,
};

/* Valid at the end of one round, for the times of that round. */
struct ut_moments {
    enum ut_moment (*at)(void *context, struct ut_process *process, uint64_t time_ns);
    void *context;
    uint64_t first_ns; /* of the selected spans so far */
};
