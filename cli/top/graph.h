/* Bar graphs of times. */
#pragma once

#include "top/cells.h"
#include "top/figures.h"

/* Draws the frame times of the last `length_ns`, `height` lines high, and moves the pen below. */
void ut_draw_frame_graph(struct ut_pen *pen, const struct ut_figures *figures, uint64_t length_ns,
                         int height);

/* The same for a hotspot's self time in each frame. Draws nothing where that is unknown. */
void ut_draw_hotspot_graph(struct ut_pen *pen, const struct ut_figures *figures,
                           const struct ut_hotspot *hotspot, int height);

/* A row's trend, in UT_TREND_STEPS cells. The scale starts at 0, so noise looks flat. */
void ut_draw_trend(struct ut_pen *pen, const struct ut_top_row *row);
