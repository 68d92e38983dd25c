/* Draws text on the ncurses screen. Any bytes are safe: what the terminal or the locale cannot show
 * appears as an escape such as \x1b or \u65e5. Nothing is drawn outside the screen. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"
#include "base/text.h"

enum ut_style {
    UT_STYLE_PLAIN,
    UT_STYLE_BOLD,
    UT_STYLE_DIM,
    UT_STYLE_INVERSE,
    UT_STYLE_GOOD,
    UT_STYLE_BAD,
    UT_STYLE_WARNING,
    UT_STYLE_ACCENT,
};

#define UT_BAR_STEPS 8

/* Where the next text goes. Each call advances `x`. */
struct ut_pen {
    int y, x;
    bool is_selected; /* all styles are shown inverted */
};

/* Call once ncurses has started. */
void ut_cells_init(void);

/* Cuts the text at the edge of the screen. */
void ut_draw_text(struct ut_pen *pen, enum ut_style style, struct ut_text text);
void ut_draw(struct ut_pen *pen, enum ut_style style, const char *format, ...) UT_PRINTF(3, 4);

/* Where it does not fit, "..." replaces its middle, since both ends tell a name from others. */
void ut_draw_name(struct ut_pen *pen, enum ut_style style, struct ut_text name);

/* Breaks the text between words, and goes on at column `indent` for up to `max_lines` in all.
 * Leaves the pen at the start of the next line. */
void ut_draw_wrapped(struct ut_pen *pen, enum ut_style style, struct ut_text text, int indent,
                     int max_lines);

/* One cell, filled from below by `steps` of UT_BAR_STEPS. */
void ut_draw_bar(struct ut_pen *pen, enum ut_style style, int steps);

/* Spaces up to column `x`. */
void ut_pad_to(struct ut_pen *pen, enum ut_style style, int x);

static inline void ut_next_line(struct ut_pen *pen)
{
    *pen = (struct ut_pen){.y = pen->y + 1};
}
