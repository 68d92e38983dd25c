/* Chooses the paths of a tree that are worth showing. */
#pragma once

#include "analysis/results.h"

struct ut_row {
    const struct ut_range_node *node;
    struct ut_sums sums;
    uint64_t charged_ns; /* its self time, and that of all below it */
    size_t order;
};

struct ut_rows {
    UT_VECTOR(struct ut_row) list; /* the caller frees its items */
    size_t hidden;
    uint64_t whole_ns; /* all self time in the tree */
};

/* The `limit` heaviest paths below a root. Each follows its parent, which is among them, and its
 * heavier siblings. With `steady`, start-up is left out. */
struct ut_rows ut_find_rows(const struct ut_range_node *root, size_t limit, bool steady);
