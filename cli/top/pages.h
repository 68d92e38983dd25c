/* Draws the whole screen: the bars at its top and bottom, and the page between them. */
#pragma once

#include "top/view.h"

/* refresh() then shows it. Also brings the view's `position` back inside its page. */
void ut_draw_screen(struct ut_view *view);
