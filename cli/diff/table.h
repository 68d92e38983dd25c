/* The table of a comparison, as the terminal, Markdown and the page all fill it. */
#pragma once

#include "diff/wording.h"

/* The cells of a table's row. Those with nothing to say are empty. */
struct ut_cells {
    struct ut_short_text before, after, change, interval, calls;
};

struct ut_cells ut_change_cells(const struct ut_change *change);

/* The mark of the rows that rest on `basis`, and its footnote. Both are empty for the mean. */
const char *ut_basis_mark(enum ut_basis basis);
const char *ut_basis_footnote(enum ut_basis basis);

/* Which rows a table of limited length shows: all figures, `top` hotspots for each outcome (with 0,
 * a few), and the ranges that fail the gate where no hotspot does. */
struct ut_table {
    UT_VECTOR(const struct ut_change *) rows; /* the caller frees its items */
    size_t hidden[UT_OUTCOME_COUNT];          /* hotspots */
    unsigned bases; /* a bit for each basis of the rows that needs a footnote */
};

struct ut_table ut_choose_rows(const struct ut_comparison *comparison, size_t top);
