/* The page that `top` starts with: frames, the verdict, hotspots and the latest hitches. */
#pragma once

#include "top/cells.h"
#include "top/view.h"

/* Draws from the pen's line up to `end_y`, which it leaves alone. */
void ut_draw_overview(struct ut_pen *pen, const struct ut_view *view, int end_y);

/* One hitch, in at most `max_lines`. */
void ut_draw_hitch(struct ut_pen *pen, const struct ut_live *live, const struct ut_hitch *hitch,
                   int max_lines);
