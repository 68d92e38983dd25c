/* Keeps the arguments that a thread's open scopes were given late, until each scope's end can carry
 * them. Zeroed means empty. */
#pragma once

#include "model/arg.h"

#define UT_MAX_RESULTS 64 /* of one scope; later ones are left out */

struct ut_results {
    struct ut_bytes bytes; /* each is its scope's depth and a packed argument, outermost first */
    uint32_t depth;        /* of the innermost scope that has any; 0 for none */
};

/* `depth` counts from 1. False, with none kept, where there is no room. */
bool ut_results_add(struct ut_results *results, uint32_t depth, const struct ut_arg *args,
                    uint32_t count);

/* Removes those of the scope at `depth`, and returns how many there are. They stay valid until the
 * next ut_results_add(). */
uint32_t ut_results_take(struct ut_results *results, uint32_t depth,
                         struct ut_arg args[UT_MAX_RESULTS]);

void ut_results_fini(struct ut_results *results);
