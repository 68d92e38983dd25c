/* The table of hotspots: its order, its selection and its lines. */
#pragma once

#include "top/cells.h"
#include "top/view.h"

struct ut_table_line {
    const struct ut_top_row *now;    /* NULL for work that only the baseline has */
    const struct ut_top_row *before; /* NULL without a baseline, and for new work */
};

/* It borrows from the view's figures. Free the items of `lines`. */
struct ut_table {
    UT_VECTOR(struct ut_table_line) lines; /* the GPU's, then the CPU's; each in the view's order */
    size_t gpu_count;
    size_t selected; /* 0 where there are no lines */
};

struct ut_table ut_table_of(const struct ut_view *view);

static inline const struct ut_top_row *ut_row_of(const struct ut_table_line *line)
{
    return line->now ? line->now : line->before;
}

/* How many lines all of it would take. */
int ut_table_height(const struct ut_table *table);

/* Draws as much as fits into `height` lines, with the selected row among it. */
void ut_draw_table(struct ut_pen *pen, const struct ut_view *view, const struct ut_table *table,
                   int height);

/* Draws a change such as "+12%" in `width` columns, coloured where it is large. */
void ut_draw_change(struct ut_pen *pen, double before, double now, bool more_is_better, int width);
