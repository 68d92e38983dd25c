/* Finds when in the run a change happened. */
#pragma once

#include "diff/curves.h"

enum ut_shape_kind {
    UT_SHAPE_UNKNOWN,    /* the runs are too short or too noisy to tell */
    UT_SHAPE_THROUGHOUT, /* it is in every part of the run */
    UT_SHAPE_STRETCH,    /* it is mostly in one stretch */
    UT_SHAPE_RAMP,       /* it rises or falls steadily */
    UT_SHAPE_SCATTERED,  /* it is in single steps, or in several stretches */
};

struct ut_shape {
    enum ut_shape_kind kind;
    double from, until;                 /* of a stretch, as fractions of the run */
    double percent;                     /* the change in that stretch */
    double first_percent, last_percent; /* the change at the ends of a ramp */
};

/* For work whose time per step is known to have changed. `change` is the logarithm of the ratio. */
struct ut_shape ut_find_shape(const struct ut_curves *curves, double change);
